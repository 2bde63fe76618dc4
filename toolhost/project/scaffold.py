"""`toolhost init`: an example and a CI workflow where there is no project yet, and the files for editors."""

from pathlib import Path

from toolhost.project import editor
from toolhost.project.files import read_text, write_text
from toolhost.project.folder import Folder

_TEMPLATE = Path(__file__).with_name("template")
# Under other names in the template, where git and GitHub would act on them.
_RENAMED = {"gitignore": ".gitignore", "workflow.yml": ".github/workflows/toolhost.yml"}


def init(root: Path) -> list[Path]:
    """Gives the files that it made. It overwrites only those that say they are toolhost's."""
    has_code = any(item.kind != "package" for item in Folder.read(root, documents=False).items.values())
    made = []
    for source in sorted(path for path in _TEMPLATE.rglob("*") if path.is_file()):
        name = source.relative_to(_TEMPLATE)
        target = root / _RENAMED.get(str(name), name)
        is_example = len(name.parts) > 1
        if not (target.exists() or target.is_symlink()) and not (is_example and has_code):
            write_text(target, read_text(source))
            made.append(target)
    folder = Folder.read(root, documents=False)
    editor.write_shared(folder)
    editor.refresh(folder)
    return made
