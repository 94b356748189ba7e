import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

import twin_plugin
from twin_plugin.cli.commands import app
from twin_plugin.cli.project_file import read_project_file

EXAMPLE = re.search(r"```toml\n(.*?)```", (Path(__file__).parents[1] / "docs/inspecting.md").read_text("utf-8"), re.S)[
    1
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_gives_defaults_that_the_command_line_overrules(tmp_path, monkeypatch, encoding):
    (path := tmp_path / "firm.toml").write_text(EXAMPLE.replace("aim_mm", "Aim-mm"), encoding, newline="\r\n")
    asked = {}
    monkeypatch.setattr("twin_plugin.cli.commands.run", lambda job, *_: job(None))
    monkeypatch.setattr(twin_plugin, "inspect", lambda photos, **options: asked.update(options))
    assert (
        not CliRunner().invoke(app, ["--settings", str(path), "inspect", "a", "--out", "b", "--units", "in"]).exit_code
    )
    wanted = {"aim_mm": 0.3, "inspector": "Åsa Ek", "logo": tmp_path / "firm.png", "units": "in"}
    assert {name: asked[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("units = 'mm'", "units is no command's table"),
        ("[inspect]\nout = 'x'", "no setting out"),
        ("[inspect]\naim_mm = '0,3'", "Write it as a number"),
        ("[inspect]\naim_mm = 0,3", "is not TOML"),
        ("[detect]\ndevice = 'gpu'", "Use auto or cpu or cuda"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, words):
    (path := tmp_path / "cracktwin.toml").write_text(text)
    with pytest.raises(twin_plugin.InputError, match=f"cracktwin.toml.*{words}"):
        read_project_file(path)
