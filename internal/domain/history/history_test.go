package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/history"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ledger is a study's log of matrices, and its runs in order.
type ledger struct {
	history.Matrices
	runs []history.Run
}

// record adds a run of one question. Each row is NAME=SITE=VALUE. It returns how many cells were stored.
func (l *ledger) record(key string, revision int64, question string, rows ...string) int {
	run := &forayv1.Run{Key: key, Study: &forayv1.Study{}}
	for _, row := range rows {
		parts := strings.Split(row, "=")
		run.Study.Subjects = append(run.Study.Subjects, &forayv1.Subject{Name: parts[0], Site: parts[1]})
		run.Findings = append(run.Findings, &forayv1.Finding{Subject: parts[0], Aspect: question, Value: parts[2]})
	}
	if !slices.ContainsFunc(l.runs, func(r history.Run) bool { return r.Key == key }) {
		l.runs = append(l.runs, history.Run{Key: key, StudyRun: &forayv1.StudyRun{RunId: key}})
	}
	e := l.Next(run, revision)
	l.Apply(e)
	return len(e.GetMatrix().GetCells())
}

func (l *ledger) want(t *testing.T, q history.Query, want ...string) {
	t.Helper()
	var got []string
	for cells := range l.Histories(l.runs, q) {
		for _, c := range cells {
			line := c.Subject + " " + c.Aspect
			for _, e := range c.Entries {
				line += fmt.Sprintf(" %s:%s", e.RunId, e.Finding.Value)
			}
			if c.Dropped {
				line += " dropped"
			}
			got = append(got, line)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%+v gives %q, want %q", q, got, want)
	}
}

func TestAQuietRunStoresNoCellAndAnOldRunsRevisionDisturbsNoOther(t *testing.T) {
	var l ledger
	stored := []int{
		l.record("a", 1, "Price?", "Acme==$1", "Bolt==$5"),
		l.record("b", 1, "Price?", "Acme==$1", "Bolt==$5"),
		l.record("a", 2, "Price?", "Acme==$9", "Bolt==$5"),
		l.record("a", 1, "Price?", "Acme==$1", "Bolt==$5"), // from a slower process
		l.record("c", 1, "Price?", "Acme==$1", "Bolt==$5"),
	}
	if !slices.Equal(stored, []int{2, 0, 1, 0, 1}) {
		t.Errorf("the entries hold %v cells", stored)
	}
	l.want(t, history.Query{}, "Acme Price? a:$9 b:$1 c:$1", "Bolt Price? a:$5 b:$5 c:$5")
	l.want(t, history.Query{Skip: 1, Collapse: true}, "Bolt Price? a:$5 c:$5")
}

func TestAHistoryFollowsASubjectThroughEditsAndNeverANamesake(t *testing.T) {
	var l ledger
	l.record("a", 1, "Price?", "Acme=http://acme.test=$1", "Mercury=https://bank.test=$5")
	l.record("b", 1, "price?", "Mercury=https://insurer.test=$70", "ACME=https://www.acme.test/pricing=$2")
	l.want(t, history.Query{}, "Mercury price? b:$70", "ACME price? a:$1 b:$2", "Mercury Price? a:$5 dropped")
	l.want(t, history.Query{Subject: "mercury=https://bank.test"}, "Mercury Price? a:$5 dropped")
	l.record("c", 1, "Trial?", "Acme=https://acme.test=14 days")
	l.want(t, history.Query{Subject: "acme"}, "Acme Trial? c:14 days", "Acme price? a:$1 b:$2 dropped")
}

func TestWhatWasNotCheckedIsCountedAndNamed(t *testing.T) {
	run := &forayv1.Run{
		Findings: []*forayv1.Finding{
			{Subject: "Acme", Status: forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND},
			{Subject: "Bolt", Status: forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, Stale: true},
			{Subject: "Bolt", Status: forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET},
		},
		PageCheck: &forayv1.PageCheck{Compared: 4, Unchecked: []*forayv1.Unread{{Subject: "Core"}}, UncheckedOmitted: 2},
	}
	listed, update := history.Listed(run), history.Update(run)
	got := fmt.Sprint(listed.Unchecked, listed.PagesCompared, listed.PagesUnchecked, update.UncheckedSubjects,
		history.About(update, "core").UncheckedSubjects)
	if got != "2 4 3 [Bolt Core] [Core]" {
		t.Errorf("got %s", got)
	}
}
