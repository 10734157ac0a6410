//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// pricesOf returns the first price in each entry of a subject's first cell. A * marks a reported change.
func (d desk) pricesOf(study, subject string) string {
	d.t.Helper()
	var history struct {
		Cells []struct {
			Entries []struct {
				Value   string
				Changed bool
			}
		}
	}
	d.run(0, "history", study, subject, "--json").decode(&history)
	var prices []string
	for _, e := range history.Cells[0].Entries {
		price := regexp.MustCompile(`[$€]\d+`).FindString(e.Value)
		if e.Changed {
			price += "*"
		}
		prices = append(prices, price)
	}
	return strings.Join(prices, " ")
}

func TestAStudyIsRunFromTheCommandLineAndOverMCP(t *testing.T) {
	t.Parallel()
	d, vendors := newDesk(t), newMarket(t, 2)
	add := []any{"study", "add", "rivals", vendors.flags()[1:], aspects(1)}
	d.run(0, append(add, "--cron", "0 8 * * mon", "--time-zone", "Asia/Tokyo")...).says("Mondays at 08:00 Asia/Tokyo")
	d.run(2, add...).says("already a saved study", "--replace")
	d.run(0, append(add, "--replace")...).says("Mondays at 08:00 Asia/Tokyo")
	d.run(0, "study", "run", "rivals", "--id", "one", "--allow-private")
	vendors[0].edit("$12", "$14")
	d.run(0, "study", "run", "rivals", "--id", "two", "--allow-private").says("1 changed answer and 1 page edit since one")
	d.run(2, "history", "rivals", "Cedar").says(`a subject "Cedar"`)

	vendors[0].edit("$14", "$17")
	a := d.assistant("auto", d.binary(), "mcp", "--allow-private")
	if got := fmt.Sprint(a.call("list_studies", toolArgs{}).Studies); got != "[{rivals Mondays at 08:00 two}]" {
		t.Errorf("the studies are %s", got)
	}
	a.until(a.call("run_study", toolArgs{"study": "rivals"}).RunID, "complete")
	changes := a.call("get_study_changes", toolArgs{"study": "rivals", "runs": 1}).Untrusted.Changes
	if len(changes) == 0 || !strings.Contains(changes[0].Answer.Before, "$14") {
		t.Errorf("the changes are %+v", changes)
	}
	cells := a.call("get_study_history", toolArgs{"study": "rivals", "subject": "acme"}).Untrusted.Cells
	if len(cells) != 1 || len(cells[0].Entries) != 3 {
		t.Errorf("the history is %+v", cells)
	}
	a.refused("get_study_changes", toolArgs{"study": "rivals", "subject": "Akme"}, "has a subject")
	a.leave()

	if got := d.pricesOf("rivals", "Acme"); got != "$12 $14* $17*" {
		t.Errorf("the prices are %s", got)
	}
	d.run(0, "study", "show", "rivals").says("3 runs", "@mcp", "Changed in two")
}

func TestTheDemoHasAPriceHistory(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.run(0, "demo", "--history").says("Week 4: 0 changes, 0 page edits", "$14 per user per month")
	if got := d.pricesOf("demo", "Alderslot"); got != "$12 $15* $15 $15 $15 $14*" {
		t.Errorf("the prices are %s", got)
	}
}

func TestAReleasedStudyTakesUpItsRuns(t *testing.T) {
	onReleasedData(t, func(_ *testing.T, p premises) {
		p.run(0, "study", "show", "weekly").says("Mondays at 09:00 Europe/Berlin", "ann")
		p.run(0, "study", "add", "weekly", "--replace", "--from", "second").says("Mondays at 09:00 Europe/Berlin")
		p.run(0, "history", "weekly", "Alderslot").says("second", pinned)
	})
}

// The archive is the data folder of a foray serve of v0.1.0, in which the schedule of the study "weekly"
// started a run, the price rose, and a webhook started another.
func TestAStudyThatV010RanCarriesOverWithItsHistory(t *testing.T) {
	t.Parallel()
	p := openPremises(t, "embedded", filepath.Join("testdata", "v0.1.0-study.tar.gz"))
	if got := p.pricesOf("weekly", "Acme"); got != "$12 $15*" {
		t.Errorf("the prices are %s", got)
	}
	shown := p.run(0, "study", "show", "weekly").says("2 runs", "schedule:weekly", "webhook:msg_1", "$12", "$15")
	last := regexp.MustCompile(`weekly-hook-\w+`).FindString(shown.stdout.String())
	p.run(0, "study", "add", "weekly", "--replace", newMarket(t, 1).flags()[1:], aspects(1))
	if r := p.run(0, "study", "run", "weekly", "--allow-private", "--json").result(); r.Since != last {
		t.Errorf("the next run is compared with %q, want %s", r.Since, last)
	}
}
