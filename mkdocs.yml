site_name: tallies
site_description: Bayesian analysis of proportions, counts and ratings
theme:
  name: readthedocs
  navigation_depth: 2
extra_css: [theme/style.css]
hooks: [docs/theme/hooks.py]
exclude_docs: "*.py"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            inherited_members: false
            members_order: source
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
markdown_extensions:
  - toc:
      permalink: true
nav:
  - index.md
  - Tutorials:
      - tutorial-rate.md
      - tutorial-spread.md
      - tutorial-experiment.md
  - Priors and updates:
      - one-unknown.md
      - distributions.md
      - exploring.md
      - earlier-studies.md
  - Tests, rankings, surveys:
      - planning.md
      - experiments.md
      - shrinkage.md
      - surveys.md
  - Fitting a regression:
      - models.md
      - formulas.md
      - counts.md
      - shares.md
      - ratings.md
      - categories.md
      - terms.md
      - scale.md
  - Using a fit:
      - checks.md
      - predictions.md
      - means.md
      - figures.md
      - reports.md
      - saving.md
      - published.md
  - Command line:
      - command-line.md
      - files.md
  - Reference:
      - api.md
      - coming-from.md
      - method.md
      - performance.md
      - limits.md
      - contributing.md
