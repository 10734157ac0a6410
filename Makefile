# .ci/run installs the tools that these targets use.

.PHONY: check lint test race generate sim chaos bench bench-feel bench-batch bench-week extraction test-live test-readme prices fuzz freeze check-upgrade check-release

check: lint
	go test -race -shuffle=on -timeout 1h ./...
	pytest -q python

test:
	go test ./...

# The packages whose goroutines share most. All of them under the detector, as in `make check`, take too long for CI.
race:
	go test -race ./bus ./workers ./internal/engine/... ./internal/runtime/... ./internal/service ./internal/source/fetch

lint:
	buf lint
	@out=$$(mktemp -d) && buf generate --output $$out && \
	  for f in $$(cd $$out && find . -type f); do \
	    cmp -s $$f $$out/$$f || { echo "$$f is out of date: run make generate"; exit 1; }; \
	  done; rm -r $$out
	go mod tidy -diff
	golangci-lint run
	cd bench && go mod tidy -diff && golangci-lint run
	python/generate.sh --check
	ruff check --config python/pyproject.toml .
	ruff format --check --config python/pyproject.toml .
	mypy --config-file python/pyproject.toml python/src examples/python examples/langgraph e2e/testdata compat
	mypy --strict --ignore-missing-imports eval bench/langgraph

generate:
	buf generate
	python/generate.sh

# The plan and budget code under seeded faults.
sim:
	GOGC=800 go test ./internal/domain/plan -run TestSimulation -seeds 1000000 -timeout 4h -v

# Real processes, killed, frozen and cut off, through 200 runs.
chaos:
	go test ./e2e -run 'TestChaos|TestSmallRun' -chaos-runs 200 -timeout 1h -v

# Foray beside the floor, DBOS, LangGraph and Temporal.
bench:
	go run -C bench .

# What users feel, with a model that takes a second a call.
bench-feel:
	go test ./e2e -run '^$$' -bench Feel -benchtime 1x -timeout 30m

# Time and memory of 100 and 1,000 subjects.
bench-batch:
	go test ./e2e -run '^$$' -bench Batch -benchtime 1x -count 3 -timeout 1h

# CPU, memory and disk of four weeks of 40 subjects, on generated pages or on a folder's: make bench-week PAGES=DIR
bench-week:
	go test ./e2e -run '^$$' -bench Week -benchtime 1x -timeout 1h -pages '$(abspath $(PAGES))'

# Scores and times the reading of HTML on pages of the WCXB benchmark: make extraction WCXB=DIR
extraction:
	FORAY_WCXB=$(abspath $(or $(WCXB),$(error name the folder of pages: make extraction WCXB=DIR))) \
	  go test ./internal/source/extract -run TestCorpus -bench Corpus -benchtime 3x -v

# A real small model drives the pipeline. It downloads the model and Ollama.
test-live:
	eval/live.sh

# The README's command on real documentation, against strict scripted servers for the three model APIs.
DOCUMENTS ?= eval/documents
test-readme:
	test -d $(DOCUMENTS)/usr/share/doc/sqlite3 || eval/get-documents.sh eval/databases.json
	go test ./e2e -run TestTheREADMEsCommandCompletes -documents $(abspath $(DOCUMENTS)) -count 1 -v

# Where internal/domain/provider/table.go differs from the price table of LiteLLM's latest release.
prices:
	@dir=$$(mktemp -d) && trap 'rm -r $$dir' EXIT && \
	  python3 -m pip download --quiet --no-deps --only-binary :all: --dest $$dir litellm && \
	  python3 -m zipfile -e $$dir/*.whl $$dir && \
	  go run ./internal/eval/prices < $$dir/litellm/model_prices_and_context_window_backup.json

fuzz:
	compat/fuzz.sh

# Records the public surface and stored data of a release: make freeze VERSION=v0.2.0
freeze:
	compat/freeze.sh $(VERSION)

# A rolling upgrade from v0.1.0, with its real programs, which are built from the repository's history.
check-upgrade:
	compat/check-upgrade.sh -v

# Builds the archives from a clone, and runs the demo and a study with them.
check-release:
	compat/check-release.sh
