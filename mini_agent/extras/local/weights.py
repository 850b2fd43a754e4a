"""Fetch a model's weights as a GGUF, the one-file format that llama.cpp runs.

This is plumbing for the local model, and has nothing to teach about agents.
"""

import re
import shutil
from pathlib import Path

from ...agent import AgentError, notice, read_settings
from .._shared.optional import needs
from ..lock import only_writer
from .convert import convert, has_wrong_tokenizer, mend_tokenizer

HUB_NAME = re.compile(r"(\w[\w.-]*/[\w.-]+)(?<!\.gguf)(?:/(.+\.gguf))?")  # owner/repo[/file.gguf]
CONVERTED = re.compile(r"HuggingFaceTB/(SmolLM2-[\w.]+-Instruct|SmolLM3-3B)")  # Not GGUFs yet.
SOURCE_FILE = re.compile(r"model[\w-]*\.safetensors|(config|tokenizer|tokenizer_config)\.json")


class Unavailable(AgentError):
    """The hub refuses this model, or the engine cannot load it. Trying again will not help."""


def cache_folder() -> Path:
    with needs("local"):
        from huggingface_hub.constants import HF_HOME

    return Path(read_settings().get("HF_HOME", HF_HOME), "mini-agent").expanduser().resolve()


def place_of(name: str) -> Path:
    return cache_folder() / f"{name.removesuffix('.gguf').replace('/', '--')}.gguf"


def find_weights(name: str) -> Path:
    """Return the GGUF for `name`. The network is used only if it is not on this disk yet."""
    if (path := Path(name).expanduser()).is_file():
        return path.resolve()
    if not (hub_name := HUB_NAME.fullmatch(name)):
        raise AgentError(f"{name!r} is not a file, nor a hub name like owner/repo/file.gguf.")
    target = place_of(name)
    if target.exists() and not (CONVERTED.fullmatch(name) and has_wrong_tokenizer(target)):
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with only_writer(target):
            if not target.exists():
                download(hub_name[1], hub_name[2], target)
            elif has_wrong_tokenizer(target):
                notice(f"Mending the tokenizer in {target}. This happens once.")
                mend_tokenizer(target)
    except Exception as error:
        if status := refusal_in(error):
            raise Unavailable(f"Hugging Face refuses {name} (HTTP {status}).") from error
        cause = str(error).strip().partition("\n")[0]
        raise AgentError(f"Could not fetch {name}: {cause}") from error
    return target


def refusal_in(error: BaseException | None) -> int | None:
    """Return the status with which the hub said no. Its client wraps some in another error."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404, 410, 451):
        return int(status)
    return refusal_in(error.__cause__) if error else None


def download(repo: str, filename: str | None, target: Path) -> None:
    """Make `target`. It gets that name only once it is whole, so Ctrl-C leaves nothing broken."""
    import huggingface_hub as hub

    listing = hub.list_repo_tree(repo, recursive=True)
    sizes = {each.path: getattr(each, "size", 0) for each in listing}
    ggufs = [name for name in sizes if name.endswith(".gguf")]
    wanted = [filename] if filename else ggufs
    if converting := bool(CONVERTED.fullmatch(repo)):
        wanted = list(filter(SOURCE_FILE.fullmatch, sizes))
    elif len(wanted) != 1:
        raise ValueError(f"name one GGUF, as {repo}/FILE. It has: {', '.join(ggufs) or 'none'}")
    gigabytes = sum(sizes.get(name, 0) for name in wanted) / 1e9
    notice(f"First run: downloading {repo} ({gigabytes:.1f} GB) from Hugging Face.")
    folder = Path(f"{target}.download")  # It outlasts an interruption, so the next run goes on.
    files = [Path(hub.hf_hub_download(repo, name, local_dir=folder)) for name in wanted]
    draft = folder / "converted.gguf" if converting else files[0]
    if converting:
        notice(f"Converting it to {target}. The download is then deleted.")
        convert(folder, draft)
    draft.replace(target)
    shutil.rmtree(folder)
