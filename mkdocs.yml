# The manual as a site: ./run mkdocs serve. Its pages stay where they read well as files.
site_name: socialcore
site_dir: .site
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [docs/site_pages.py]
theme:
  name: material
  font: false  # so that no page loads anything from another site
  features: [navigation.sections, navigation.footer]
extra_css: [docs/site.css]
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight: {pygments_lang_class: true}
nav:
  - Overview: README.md
  - Guides:
      - docs/install.md
      - docs/app.md
      - docs/scoring.md
      - docs/fitting.md
      - docs/report.md
      - docs/paper.md
      - docs/tracking.md
      - docs/serving.md
      - docs/stimuli.md
      - docs/task.md
      - docs/cluster.md
      - docs/python.md
  - Reference:
      - docs/glossary.md
      - docs/troubleshooting.md
      - docs/accuracy.md
      - docs/method.md
      - docs/input-formats.md
      - docs/photos.md
      - docs/workflow.md
      - docs/results.md
      - docs/commands.md
      - docs/config.md
      - docs/api.md
      - docs/performance.md
  - The ready models:
      - socialcore/ready/ready-3.md
      - socialcore/ready/ready-2.md
      - socialcore/ready/ready-fast.md
  - The project:
      - CONTRIBUTING.md
      - docs/architecture.md
      - CHANGELOG.md
