"""A git repository for the demo's two releases, so that its rollback command never names the user's own project."""

from pathlib import Path

from pitbird.rollback.git import ask_git, resolve

_AS_THE_DEMO = (
    "-c",
    "user.name=pitbird demo",
    "-c",
    "user.email=demo@ledgerleaf.example",
    "-c",
    "commit.gpgsign=false",
)


def commit_release(folder: Path, name: str) -> str | None:
    """The commit's SHA, or None without git."""
    (folder / "RELEASE").write_text(name)
    ask_git(folder, "init", "--template=")
    ask_git(folder, "add", "RELEASE")
    ask_git(folder, *_AS_THE_DEMO, "commit", "--no-verify", "--message", f"Ship the {name} release")
    return resolve(folder, "HEAD")
