"""A hook that gives MkDocs the repository's own layout, so that one link works in both places."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PAGES = ["*.md", "LICENSE", "CITATION.cff", "docs/*.md", "docs/*.png", "docs/*.jpg", "docs/*.svg"]
PAGES += ["docs/site.css", "socialcore/ready/*.md", "socialcore/task/page/lib/LICENSE.txt"]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Return the theme's files, and the pages under their paths from the repository's root."""
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = (path.relative_to(ROOT).as_posix() for pattern in PAGES for path in ROOT.glob(pattern))
    pages = [File(path, str(ROOT), config.site_dir, config.use_directory_urls) for path in paths]
    return Files([*theme, *pages])
