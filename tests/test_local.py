"""Choosing and fetching the local model. test_engine.py runs it."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import SMOL

from mini_agent import AgentError, MiniAgent, OpenAILLM
from mini_agent.extras import local
from mini_agent.extras._shared import optional
from mini_agent.extras.local import convert, weights
from mini_agent.extras.recovery import fallback
from mini_agent.extras.replay import scripted

REPO, _, FILE = local.FIRST_CHOICE.rpartition("/")
# The real engine gets any other file, but a file that says "sound" stands for weights.
START = """
from mini_agent.extras import local
real = local.Server
local.Server = lambda name, path: name if path.read_bytes() == b"sound" else real(name, path)
print(local.bare_model())
"""


def start(hub, *on_disk, before=""):
    folder = Path(hub.env["HF_HOME"], "mini-agent")
    folder.mkdir(parents=True, exist_ok=True)
    for name in on_disk:
        (folder / weights.place_of(name).name).write_bytes(b"sound")
    command = [sys.executable, "-c", before + START]
    return subprocess.run(command, env=hub.env, capture_output=True, text=True)


@pytest.mark.parametrize("on_disk", [[SMOL], [local.FIRST_CHOICE], [local.FIRST_CHOICE, SMOL]])
def test_the_first_that_is_on_disk_is_used_with_no_request(hub, on_disk):
    assert start(hub, *on_disk).stdout.strip() == on_disk[0] and not hub.asked


def test_otherwise_the_first_choice_is_fetched(hub):
    hub.repos[REPO] = {FILE: b"sound", "other.gguf": b"no"}
    assert start(hub).stdout.strip() == local.FIRST_CHOICE
    assert "Smol" not in str(hub.asked) and "other" not in str(hub.asked)


@pytest.mark.parametrize(("files", "why"), [(None, "HTTP 403"), ({FILE: b"junk"}, "Cannot load")])
def test_if_it_is_refused_or_does_not_load_one_line_says_so(hub, files, why):
    hub.repos[REPO] = files
    (line,) = [line for line in start(hub).stderr.splitlines() if f"Using {SMOL}" in line]
    assert why in line and SMOL in hub.asked[-1]


def test_a_lost_connection_is_no_reason_for_the_larger_download(hub):
    hub.repos[REPO] = "hang up"
    failed = start(hub, before="import time; time.sleep = lambda seconds: None")
    assert "Could not fetch" in failed.stderr and "Smol" not in str(hub.asked)


def test_the_engine_must_import_before_any_download(hub):
    failed = start(hub, before="import sys; sys.modules['xllamacpp'] = None")
    assert 'pip install ".[local]"' in failed.stderr and not hub.asked


def test_a_file_with_the_wrong_tokenizer_is_mended_and_keeps_its_weights(monkeypatch, tmp_path):
    import gguf
    import numpy

    monkeypatch.setenv("HF_HOME", str(tmp_path))
    (path := weights.place_of(SMOL)).parent.mkdir()
    writer = gguf.GGUFWriter(path, "smollm3")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_tensor("t", numpy.arange(4, dtype="float32"))
    writer.write_header_to_file(), writer.write_kv_data_to_file(), writer.write_tensors_to_file()
    writer.close()
    assert convert.has_wrong_tokenizer(path)
    mended = gguf.GGUFReader(weights.find_weights(SMOL))
    assert mended.fields["tokenizer.ggml.pre"].contents() == "llama-bpe"
    assert mended.fields["tokenizer.ggml.add_bos_token"].contents() is False
    assert mended.tensors[0].data.tolist() == [0, 1, 2, 3]


def test_local_works_wherever_a_name_does(monkeypatch):
    monkeypatch.setattr(local, "local_model", lambda name: scripted(f"local {name}"))
    models = ["local", OpenAILLM("local"), fallback("local"), local.default_model()]
    assert {MiniAgent(model=model).run("hi") for model in models} == {"local "}
    monkeypatch.setenv("OPENAI_MODEL", "local:a.gguf")
    assert MiniAgent().run("hi") == "local a.gguf"


def test_an_interrupted_first_run_goes_on_and_only_the_result_is_kept(
    monkeypatch, tmp_path, capsys
):
    from huggingface_hub.hf_api import RepoFile

    def download(repo, name, local_dir):
        local_dir.mkdir(exist_ok=True)
        (local_dir / name).write_text(name)
        return local_dir / name

    names = ["config.json", "model-1.safetensors", "onnx/model.onnx", "a.gguf", "b.gguf"]
    files = [RepoFile(path=name, size=10**9, oid="") for name in names]
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.list_repo_tree", lambda *_, **__: files)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(weights, "convert", lambda _, draft: draft.write_text("half") / 0)
    with pytest.raises(AgentError, match="Could not fetch"):
        weights.find_weights(SMOL)
    assert "2.0 GB" in capsys.readouterr().err and list(tmp_path.rglob("*.safetensors"))
    monkeypatch.setattr(weights, "convert", lambda _, draft: draft.write_text("whole"))
    assert weights.find_weights(SMOL).read_text() == "whole"
    assert not list(tmp_path.rglob("*.safetensors"))

    with pytest.raises(AgentError, match="It has: a.gguf, b.gguf"):
        weights.find_weights("owner/repo")
    path = weights.find_weights("owner/repo/b.gguf")
    monkeypatch.setattr("huggingface_hub.list_repo_tree", None)  # Offline from here on.
    assert weights.find_weights("owner/repo/b.gguf") == path and path.read_text() == "b.gguf"


@pytest.mark.parametrize(
    ("error", "version", "advice"),
    [
        (ImportError("No module", name="onnxruntime"), (3, 14), "pip install"),
        (ImportError("No module", name="onnxruntime"), (3, 15), "no build for this Python"),
        (ImportError("DLL load failed while importing xllamacpp"), (3, 12), "Visual C"),
    ],
)
def test_a_failed_import_gets_advice_that_can_help(error, version, advice, monkeypatch):
    monkeypatch.setattr(optional, "sys", SimpleNamespace(version_info=version))
    with pytest.raises(AgentError, match=advice), optional.needs("memory"):
        raise error
