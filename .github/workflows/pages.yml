# Publishes the report on GitHub Pages. It measures nothing: see book/manual/machines.md.
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      runs:
        description: Committed runs, by name or folder, separated by spaces
        required: false

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - name: Build the report
        env:
          RUNS: ${{ inputs.runs || vars.FHECAST_RUNS || 'reference' }}
        run: |
          read -ra runs <<<"$RUNS"
          ./fhecast report "${runs[@]/#/--run=}"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: book/_build/html

  deploy:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
