//go:build unix

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const pinned = "In Porto"

var recordedRuns = []string{"first", "second", "fork", "waiting", "killed"}

// readings are the commands whose output is kept with a release's data.
func readings() []string {
	commands := []string{
		"list --json", "waits --json", "audit --json", "usage --days 0 --json", "schedule list --json",
		"diff first second --json",
	}
	for _, id := range recordedRuns {
		commands = append(commands, "status "+id+" --json")
	}
	return commands
}

func printedBy(command string) string { return filepath.Join("printed", command) }

// onReleasedData runs a test on a copy of each store of each release.
func onReleasedData(t *testing.T, test func(*testing.T, premises)) {
	t.Parallel()
	for kind := range storeFolders {
		archives, _ := filepath.Glob(filepath.Join("..", "compat", "v*", kind+".tar.gz"))
		if len(archives) == 0 {
			t.Errorf("no release has %s data", kind)
		}
		for _, archive := range archives {
			t.Run(filepath.Base(filepath.Dir(archive))+"/"+kind, func(t *testing.T) {
				t.Parallel()
				test(t, openPremises(t, kind, archive))
			})
		}
	}
}

func TestReleasedDataOpensWhole(t *testing.T) {
	onReleasedData(t, func(t *testing.T, p premises) {
		kept, _ := filepath.Glob(filepath.Join(p.dir, printedBy("*")))
		if len(kept) == 0 {
			t.Fatal("the archive holds no output")
		}
		for _, file := range kept {
			command := filepath.Base(file)
			p.wantAsPrinted(command, p.run(0, strings.Fields(command)).stdout.String())
		}
		for _, id := range []string{"first", "second", "fork"} {
			p.run(0, "export", id, "--out", id)
			if files := p.outputs(id); len(files) < 5 || !strings.Contains(files["report.html"], pinned) {
				t.Errorf("run %s is exported as %d files, or without its pin", id, len(files))
			}
			p.wantAsPrinted("status "+id+" --json", p.read(filepath.Join(id, "result.json")))
			p.wantVerified(id)
		}
		p.run(0, "trace", "first").says("invoke_agent search", "execute_tool fetch", "chat scripted")
		p.run(0, "trace", "first", "--task", "summarize-alderslot", "--step", "1").says("single sign-on")
		p.run(0, "memory", "Alderslot").says(pinned, "Frankfurt", "experience")

		m := newModel(t, demomodel.Reader())
		p.run(4, "resume", "waiting", m.flags())
		for id, command := range map[string][]string{"killed": {"resume"}, "waiting": {"approve", "--resume"}} {
			var before result
			must(t, json.Unmarshal([]byte(p.read(printedBy("status "+id+" --json"))), &before))
			after := p.run(0, command, id, "--json", m.flags()).result()
			if after.Status != "complete" || len(after.Takeaways) == 0 || after.Usage.ModelCalls <= before.Usage.ModelCalls {
				t.Errorf("run %s ends %s, with %d takeaways and %+v", id, after.Status, len(after.Takeaways), after.Usage)
			}
			for i, f := range before.Findings {
				// v0.1.0 printed no key.
				f.Key = cmp.Or(f.Key, after.Findings[i].Key)
				if f.Status == "supported" && !reflect.DeepEqual(after.Findings[i], f) {
					t.Errorf("run %s had %+v, and ends with %+v", id, f, after.Findings[i])
				}
			}
			p.wantVerified(id)
		}
		if n := m.count(asks(demomodel.Extract, "Alderslot")); n > 0 {
			t.Errorf("%d calls did finished work again", n)
		}
		p.run(0, "trace", "killed").says("lost with its process")

		// The others took pages and a pin from it.
		p.run(0, "delete", "first", "--yes")
		for _, id := range []string{"second", "fork", "killed"} {
			p.wantVerified(id)
		}
		p.run(0, "memory", "Alderslot").says(pinned)
	})
}

func (p premises) wantVerified(id string) {
	p.t.Helper()
	verify := p.run(0, "verify", id)
	if strings.Contains(verify.String(), " 0 quotes") {
		p.t.Errorf("no quote is left for %s", verify)
	}
}

// wantAsPrinted requires all that the release printed. Objects may have gained fields.
func (p premises) wantAsPrinted(command, now string) {
	p.t.Helper()
	documents := func(text string) (all []any) {
		for in := json.NewDecoder(strings.NewReader(text)); in.More(); {
			all = append(all, nil)
			must(p.t, in.Decode(&all[len(all)-1]))
		}
		return all
	}
	if lost := difference("", documents(p.read(printedBy(command))), documents(now)); lost != "" {
		p.t.Errorf("foray %s: %s\nStored data must read as it did (docs/operator/compatibility.md). "+
			"If that version is not tagged yet, record it again with compat/freeze.sh.", command, lost)
	}
}

// difference names a part of then that now lacks, or returns "".
func difference(path string, then, now any) string {
	switch then := then.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key, value := range then {
			got, present := object[key]
			if !present {
				return path + "." + key + " is gone"
			}
			if key == "next_at" && got != nil { // it follows the calendar
				continue
			}
			if lost := difference(path+"."+key, value, got); lost != "" {
				return lost
			}
		}
	case []any:
		list, ok := now.([]any)
		if !ok || len(list) != len(then) {
			return fmt.Sprintf("%s had %d items, and has %d", path, len(then), len(list))
		}
		for i := range then {
			if lost := difference(fmt.Sprintf("%s[%d]", path, i), then[i], list[i]); lost != "" {
				return lost
			}
		}
	default:
		if then != now {
			return fmt.Sprintf("%s was %v, and is %v", path, then, now)
		}
	}
	return ""
}

// withStore opens the premises' data for a moment.
func (p premises) withStore(use func(*bus.Bus, store.Store)) {
	b, err := bus.Open(p.t.Context(), p.bus)
	must(p.t, err)
	defer b.Close()
	s, err := store.Open(p.t.Context(), b, p.redis)
	must(p.t, err)
	defer s.Close()
	use(b, s)
}

func TestReleasedDataWithANewerFormatIsRefusedUnharmed(t *testing.T) {
	onReleasedData(t, func(t *testing.T, p premises) {
		ctx, m := t.Context(), newModel(t, demomodel.Reader())
		refusal := fmt.Sprintf("the data has format %d, and this foray reads up to %d (upgrade foray)",
			forayv1.Format+1, forayv1.Format)
		task := &forayv1.Address{Kind: "summarize", TaskId: "summarize-brindlebook", RunKey: "killed-" +
			p.run(0, "status", "killed", "--json").result().TraceID[:8]}
		var logEnd store.Cursor
		var journalEnd uint64
		// It fails if anything else was written since the last time.
		writeNewer := func(b *bus.Bus, s store.Store) {
			entry := store.Entry(time.Now())
			entry.Format++
			var err error
			logEnd, err = s.Append(ctx, "run.waiting", logEnd, entry)
			must(t, err)
			journalEnd, err = b.Journal(task).Append(ctx, journalEnd, &forayv1.JournalEntry{Format: entry.Format})
			must(t, err)
		}
		p.withStore(func(b *bus.Bus, s store.Store) {
			var err error
			logEnd, err = s.Read(ctx, "run.waiting", logEnd, func(*forayv1.LogEntry) {})
			must(t, err)
			for next := uint64(1); next > 0; journalEnd = max(journalEnd, next) {
				next, err = b.Journal(task).Next(ctx, journalEnd, &forayv1.JournalEntry{})
				must(t, err)
			}
			if journalEnd == 0 || logEnd == (store.Cursor{}) {
				t.Fatal("the log or the journal is empty")
			}
			writeNewer(b, s)
		})

		for _, command := range [][]string{
			{"status", "waiting"},
			{"export", "waiting"},
			{"approve", "waiting"},
			{"cancel", "waiting"},
			append([]string{"resume", "waiting"}, m.flags()...),
			{"trace", "killed"},
			{"audit", "killed"},
		} {
			if refused := p.start(command); refused.code() == 0 {
				t.Errorf("no failure from %s", refused)
			} else {
				refused.says(refusal)
			}
		}
		resumed := p.start("resume", "killed", m.flags())
		resumed.awaitSaying(refusal)
		resumed.kill()
		p.wantVerified("first")
		p.withStore(writeNewer)
	})
}
