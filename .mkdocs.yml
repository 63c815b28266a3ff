site_name: derivo
site_description: Grammar-based genetic programming
docs_dir: docs
site_dir: build/site
use_directory_urls: false  # so that it can be read from disk; search needs a server
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}
markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}
nav:
  - Home: index.md
  - Tutorial:
      - first-steps.md
      - your-own-problem.md
      - coming-from-ponyge2.md
  - Solve a problem:
      - fitting-tables.md
      - synthesis.md
      - timetabling.md
      - learning-rules.md
  - Guides:
      - grammars.md
      - problems.md
      - methods.md
      - more-methods.md
      - hybrids.md
      - tree-gp.md
      - logic-grammars.md
      - bias-learning.md
      - meta-grammar.md
      - block-crossover.md
      - experiments.md
      - results.md
      - parallel.md
  - Extend it:
      - plugins.md
      - algorithms.md
      - architecture.md
      - contributing.md
  - Reference:
      - reference.md
      - api.md
      - limits.md
  - Measurements:
      - comparison.md
      - benchmarks.md
      - reproduction.md
      - measured/methods.md
      - measured/tables.md
      - measured/synthesis.md
      - measured/timetables.md
      - measured/tools.md
