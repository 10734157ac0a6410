#!/bin/sh
# Builds the archives of the last commit from a fresh clone. Then the binary in
# this machine's archive, and one from go install, must each run the demo and a
# study of real documentation, with the clone gone. It publishes nothing.
#
#   compat/check-release.sh [ARGUMENTS FOR GORELEASER...]
#
# It needs goreleaser, and what eval/get-documents.sh needs.
set -eu

fail() {
	echo "$0: $*" >&2
	exit 1
}
command -v goreleaser >/dev/null || fail "goreleaser is missing (micromamba install -c conda-forge goreleaser=2.11.2)"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "file://$(git -C "$(dirname "$0")" rev-parse --show-toplevel)" "$work/clone"
mkdir "$work/archive" "$work/installed"

cd "$work/clone"
commit=$(git rev-parse HEAD | cut -c1-7)
goreleaser release --snapshot --parallelism 1 --timeout 2h "$@"
cat .cache/dist/checksums.txt
tar -xzf .cache/dist/foray_*_"$(go env GOOS)_$(go env GOARCH)".tar.gz -C "$work/archive"
GOBIN="$work/installed" go install -buildvcs=true ./cmd/foray
tag=$(git describe --tags --exact-match 2>/dev/null || echo "$commit")
eval/get-documents.sh eval/backup.json
mv eval/documents/usr/share/doc "$work/documents"
cd "$work"
rm -rf clone

for home in "$work/archive" "$work/installed"; do
	cd "$home"
	foray() { env -i HOME="$home" ./foray "$@"; }
	foray version | grep -e "$commit" -e "${tag#v}" || fail "$home/foray does not know its version"
	foray demo --out demo
	foray verify last
	foray run --out study --subject Borg=../documents/borgbackup-doc --subject bup=../documents/bup \
		--aspect "Is data deduplicated?" --aspect "Can a backup be mounted with FUSE?"
	foray verify last
	for file in report.html report.md result.json matrix.csv matrix.xlsx; do
		[ -s "demo/$file" ] && [ -s "study/$file" ] || fail "$home/foray wrote no $file"
	done
	grep -qi '"quote": .*deduplicat' study/result.json && [ "$(grep -c '"status": "excerpt"' study/result.json)" = 4 ] ||
		fail "$home/foray did not find a passage for each of four cells"
done
echo "Both binaries ran the demo and the study."
