from pathlib import Path

import pytest
from conftest import link

from mini_agent import AgentError
from mini_agent.extras.skills import skills


def write(text):
    Path("s/notes").mkdir(parents=True, exist_ok=True)
    Path("s/notes/SKILL.md").write_bytes(text.encode())


def test_only_the_description_is_sent_until_a_skill_is_loaded():
    write(
        "\ufeff---\r\nname: notes\r\ndescription: >\r\n  How to\r\n  write.\r\n---\r\nSee more.md"
    )
    Path("s/notes/more.md").write_text("Be brief.")
    tool = skills("s")
    assert "- notes: How to write." in tool.description and "more.md" not in tool.description
    assert tool(name="notes").endswith("See more.md")
    assert tool(name="notes", file="more.md") == "Be brief."
    assert "outside" in tool(name="notes", file="../../x")


@pytest.mark.parametrize("text", ["Just text.", "---\nname: a\n---", "---\nname: [\n---"])
def test_a_bad_skill_is_named(text):
    write(text)
    with pytest.raises(AgentError, match="SKILL.md"):
        skills("s")


def test_a_linked_skill_loads_and_a_bad_one_costs_only_itself(tmp_path, capsys):
    write("No heading.")
    headings = {"colon": "Use when: asked", "shy": "x\ndisable-model-invocation: true"}
    for name, description in headings.items():
        Path(name).mkdir()
        Path(name, "SKILL.md").write_text(
            f"---\nname: {name}\ndescription: {description}\n---\nDo."
        )
        link(Path("s", name), tmp_path / name)
    tool = skills("s")
    assert "- colon: Use when: asked" in tool.description and "shy" not in tool.description
    assert "notes: (it is there" in tool.description and "left out" in capsys.readouterr().err
    assert str(tmp_path / "colon") in tool(name="colon")


def test_a_first_page_has_as_many_lines_as_the_file():
    write(text := "---\nname: notes\ndescription: How.\n---\nOne.\n")
    assert skills("s")(name="notes").count("\n") == text.count("\n")
