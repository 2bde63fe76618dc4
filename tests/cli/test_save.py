from tests.support.projects import SETTINGS, command, write

DOUBLE = "export default ({ n }: { n: number }): number => n * 2"


def test_a_ts_file_is_stored_and_tested_with_no_project(host, tmp_path):
    write(tmp_path, {"double.ts": DOUBLE, "double.yaml": SETTINGS})
    file = tmp_path / "double.ts"
    assert "pass --description" in command("save", file, status=1)
    assert command("save", file, "--settings", tmp_path / "double.yaml") == "Saved double as version 1.\n"
    assert "Saved the test Four" in command("run", "double", "-p", "n=2", "--save-test", "Four")
    assert command("save", file) == "Unchanged: double (version 1)\n"

    write(tmp_path, {"double.ts": DOUBLE.replace("2", "3")})
    assert "FAIL  double: Four" in command("save", file, status=1)
    assert "1 passed" in command("test", "double")
    assert "version 2. Replayed 1 test." in command("save", file, "--allow-failures")
    assert (host.run("double", {"n": 2}).output, host.tools.get("double").spec.description) == (6, "Doubles.")
    assert "Saved despite 1 failing test." in command("audit")

    assert "0 passed, 0 failed, 1 accepted" in command("test", "double", "--accept")
    assert "1 passed, 0 failed" in command("test", "double")
    assert "test.accept" in command("audit")


def test_a_mistake_in_the_settings_names_its_line(host, tmp_path):
    write(tmp_path, {"a.ts": DOUBLE, "a.yaml": "description: A.\nparameter: []\n"})
    told = command("save", tmp_path / "a.ts", "--settings", tmp_path / "a.yaml", status=1)
    assert "a.yaml:2: unknown key `parameter`. Did you mean `parameters`?" in told


def test_a_saved_test_holds_the_clock(host, tmp_path):
    write(tmp_path, {"now.js": "function invoke() { sleep(5); return Date.now() }"})
    command("save", tmp_path / "now.js", "--description", "Tells the time.")
    command("run", "now", "--save-test", "Then")
    assert "1 passed" in command("test", "now")
