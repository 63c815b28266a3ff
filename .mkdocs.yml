# Read by Zensical: `tox -e docs`.
site_name: derivo
site_description: Grammar-based genetic programming
docs_dir: docs
site_dir: build/site
use_directory_urls: false  # so that it can be read from disk; search needs a server
validation:
  anchors: warn
  unrecognized_links: warn
theme:
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [site.css]
markdown_extensions:
  - attr_list
  - tables
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}
nav:
  - Home: index.md
  - Tutorial:
      - first-steps.md
      - coming-from-ponyge2.md
  - Guides:
      - Problems:
          - your-own-problem.md
          - fitting-tables.md
          - synthesis.md
          - timetabling.md
          - learning-rules.md
      - Grammars and methods:
          - grammars.md
          - methods.md
          - hybrids.md
          - tree-gp.md
          - logic-grammars.md
          - learning-grammars.md
      - Experiments:
          - experiments.md
          - results.md
          - parallel.md
      - Extending derivo:
          - plugins.md
          - algorithms.md
          - architecture.md
          - contributing.md
  - Reference:
      - Components: reference.md
      - api.md
      - runs.md
      - notations.md
      - problems.md
      - folder.md
      - limits.md
  - Measurements:
      - comparison.md
      - benchmarks.md
      - reproduction.md
      - measured/methods.md
      - measured/tables.md
      - measured/synthesis.md
      - measured/timetables.md
      - Tools, measured: measured/tools.md
