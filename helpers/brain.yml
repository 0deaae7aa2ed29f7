# Copy this to .github/workflows/brain.yml, and set two repository variables:
#   BRAIN_SOURCE  a git URL of brain's source
#   BRAIN_REV     the commit of it to build
# docs/teams.md in that source has the other steps.
#
# Anyone who opens a pull request can write a brain's text, so it travels only in files.
name: brain

on:
  pull_request:
  push:
    branches: [main, master]
  workflow_dispatch:

permissions: {}

concurrency:
  group: brain-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # A job of its own, so that no build script runs beside a token that can write.
  build:
    runs-on: ubuntu-24.04
    steps:
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/brain/bin
          key: brain-ubuntu-24.04-${{ vars.BRAIN_REV }}
      - name: Build brain
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          SOURCE: ${{ vars.BRAIN_SOURCE }}
          REV: ${{ vars.BRAIN_REV }}
        run: |
          : "${SOURCE:?Set the repository variable BRAIN_SOURCE}" "${REV:?Set the repository variable BRAIN_REV}"
          rustup toolchain install stable --profile minimal --no-self-update
          cargo +stable install --locked --git "$SOURCE" --rev "$REV" --root ~/brain brain
      - uses: actions/upload-artifact@v4
        with:
          name: brain
          path: ~/brain/bin/brain
          retention-days: 1
          overwrite: true

  check:
    # Without this, a failed build would skip the job, and a skipped check counts as passed.
    if: ${{ !cancelled() && github.event_name == 'pull_request' }}
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: write
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v4
        with:
          # The branch itself, not its trial merge, so that each side's additions can be told apart.
          ref: ${{ github.event.pull_request.head.sha }}
          # All history, with its files: an item is held against the code as it was when the item was written.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: brain
          path: ${{ runner.temp }}/bin
      - name: Put brain on the PATH
        run: |
          chmod +x "$RUNNER_TEMP/bin/brain"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      # First, so that a brain with a secret in it is not quoted in a comment.
      - name: Check
        run: brain check --base "$BASE"
      # It has news if the brain changed, and also if only the code did and outdated an item or a line of AGENTS.md.
      - name: Report
        id: report
        run: |
          brain diff "$BASE...HEAD" --format markdown > "$RUNNER_TEMP/diff.md"
          {
            echo '<!-- brain-diff -->'
            # A comment holds 65,536 characters.
            LC_ALL=C awk '(size += length + 1) > 60000 { print "\nThe rest is left out; run brain diff."; exit } 1' "$RUNNER_TEMP/diff.md"
          } > "$RUNNER_TEMP/comment.md"
          cat "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"
          if grep -q '^### ' "$RUNNER_TEMP/diff.md"; then echo 'has-news=true' >> "$GITHUB_OUTPUT"; fi
      - name: Comment
        # A fork's token cannot write.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          HAS_NEWS: ${{ steps.report.outputs.has-news }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq '
            .[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- brain-diff -->"))) | .id' | sed -n 1p)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          elif [ "$HAS_NEWS" = true ]; then
            gh api --silent "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi

  fold:
    if: github.event_name != 'pull_request' && github.ref_name == github.event.repository.default_branch
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          token: ${{ secrets.BRAIN_TOKEN || github.token }}
      - uses: actions/download-artifact@v4
        with:
          name: brain
          path: ${{ runner.temp }}/bin
      - name: Put brain on the PATH
        run: |
          chmod +x "$RUNNER_TEMP/bin/brain"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Fold and compact each brain
        run: |
          brain diff --json | jq -r '.brains[].path' | while IFS= read -r path; do
            brain fold --brain "$path"
            brain compact --if-long --yes --brain "$path"
          done
      - name: Open, update or close the pull request
        env:
          GH_TOKEN: ${{ secrets.BRAIN_TOKEN || github.token }}
          BRANCH: brain/fold
          TITLE: Fold and compact the brain
        run: |
          open=$(gh pr list --head "$BRANCH" --json number,isCrossRepository --jq '
            map(select(.isCrossRepository | not))[0].number // empty')
          git add --all
          if git diff --cached --quiet; then
            if [ -n "$open" ]; then gh pr close "$open" --delete-branch; fi
            exit 0
          fi
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message "$TITLE"
          git push --force origin "HEAD:refs/heads/$BRANCH"
          if [ -z "$open" ]; then
            gh pr create --base "$GITHUB_REF_NAME" --head "$BRANCH" --title "$TITLE" \
              --body 'Applies the pending sessions that were already merged, and compacts a long log. This branch is rewritten after each push, so do not commit to it.'
          fi
