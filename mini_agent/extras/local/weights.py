"""Fetch a model's weights as a GGUF, the one-file format that llama.cpp runs.

This is plumbing for the local model, and has nothing to teach about agents.
"""

import re
import shutil
from pathlib import Path

from ...agent import AgentError, notice, settings
from .._shared.optional import needs
from .convert import convert

CONVERTED = re.compile(r"HuggingFaceTB/(SmolLM2-[\w.]+-Instruct|SmolLM3-3B)")  # Not GGUFs yet.
SOURCE_FILE = re.compile(r"model[\w-]*\.safetensors|(config|tokenizer|tokenizer_config)\.json")


def find_weights(name: str) -> Path:
    """Return the GGUF for `name`. The network is used only if it is not on this disk yet."""
    if (path := Path(name).expanduser()).is_file():
        return path.resolve()
    if not (hub_name := re.fullmatch(r"(\w[\w.-]*/[\w.-]+)(?<!\.gguf)(?:/(.+\.gguf))?", name)):
        raise AgentError(f"{name!r} is not a file, nor a hub name like owner/repo/file.gguf.")
    with needs("local"):
        import filelock

    target = cache_folder() / f"{name.removesuffix('.gguf').replace('/', '--')}.gguf"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(f"{target}.lock"):  # If two first runs meet, one waits.
                if not target.exists():
                    download(hub_name[1], hub_name[2], target)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise AgentError(f"Could not fetch {name} from Hugging Face: {cause}") from error
    return target


def cache_folder() -> Path:
    with needs("local"):
        from huggingface_hub.constants import HF_HOME

    return Path(settings().get("HF_HOME", HF_HOME), "mini-agent").expanduser().resolve()


def download(repo: str, filename: str | None, target: Path) -> None:
    """Make `target`. It gets that name only once it is whole, so Ctrl-C leaves nothing broken."""
    import huggingface_hub as hub

    sizes = {
        each.path: getattr(each, "size", 0) for each in hub.list_repo_tree(repo, recursive=True)
    }
    if converting := bool(CONVERTED.fullmatch(repo)):
        wanted = list(filter(SOURCE_FILE.fullmatch, sizes))
    else:
        ggufs = [name for name in sizes if name.endswith(".gguf")]
        wanted = [name for name in ggufs if filename in (None, name)]
        if len(wanted) != 1:
            raise ValueError(f"name one GGUF, as {repo}/FILE. It has: {', '.join(ggufs) or 'none'}")
    gigabytes = sum(sizes[name] for name in wanted) / 1e9
    notice(f"First run: downloading {repo} ({gigabytes:.1f} GB) from Hugging Face.")
    folder = Path(f"{target}.download")  # It outlasts an interruption, so the next run goes on.
    files = [Path(hub.hf_hub_download(repo, name, local_dir=folder)) for name in wanted]
    draft = folder / "converted.gguf" if converting else files[0]
    if converting:
        notice(f"Converting it to {target}. The download is then deleted.")
        convert(folder, draft)
    draft.replace(target)
    shutil.rmtree(folder)
