"""What a folder sends to a site, to compare, push, test or run."""

from toolhost.personas.testing.case import Case
from toolhost.personas.testing.comparison import TrialOptions
from toolhost.project import git, packages
from toolhost.project.folder import Folder
from toolhost.project.items import LibraryItem, PackageItem, PersonaItem, ToolItem, ToolTestItem
from toolhost.project.messages import PersonaSuite, Plan, Proposal, Push, Site, Suite
from toolhost.project.packages import SentBundle
from toolhost.project.seen import origins_of, seen_by


def proposal_of(folder: Folder, site: Site, *, prune: bool) -> Proposal:
    state = site.state()
    items = [item for key, item in folder.items.items() if state.digests.get(key) != item.digest]
    return Proposal(digests=folder.digests, items=items, seen=seen_by(folder, state), prune=prune)


def push_of(folder: Folder, proposal: Proposal, plan: Plan, *, force: bool, allow_failures: bool) -> Push:
    commit = git.commit_of(folder.root, (path for files in folder.files.values() for path in files))
    return Push(
        **dict(proposal),
        bundles=packages.bundles_for([item for item in proposal.items if isinstance(item, PackageItem)]),
        base=plan.base,
        force=force,
        allow_failures=allow_failures,
        git_commit=commit,
        origins=origins_of(folder.root, commit),
    )


def suite_of(folder: Folder) -> Suite:
    return Suite(
        libraries=folder.all(LibraryItem),
        bundles=packages.bundles_for(folder.all(PackageItem)),
        tools=folder.all(ToolItem),
        tests=folder.all(ToolTestItem),
    )


def persona_suite_of(
    folder: Folder, persona: PersonaItem, cases: list[Case], options: TrialOptions, bundles: list[SentBundle]
) -> PersonaSuite:
    return PersonaSuite(
        libraries=folder.all(LibraryItem),
        bundles=bundles,
        persona=persona,
        documents=persona.documents_among(folder.digests),
        tools=folder.all(ToolItem),
        cases=cases,
        options=options,
    )


def lacking_bundles(folder: Folder, site: Site, built: dict[str, SentBundle]) -> list[SentBundle]:
    """Of the packages that the site does not have just so. `built` keeps them by digest for the next run."""
    wanted = folder.all(PackageItem)
    if any(item.digest not in built for item in wanted):
        on_site = site.state().digests
        wanted = [item for item in wanted if on_site.get(item.key) != item.digest]
        new = {item.name: item for item in wanted if item.digest not in built}
        built |= {new[bundle.about.name].digest: bundle for bundle in packages.bundles_for(new.values())}
    return [built[item.digest] for item in wanted]
