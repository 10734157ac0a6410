package e2e

import (
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
)

func TestACommandResearchesOneCellAgainAndFindsItsRun(t *testing.T) {
	t.Parallel()
	d, vendors, m := newDesk(t), newMarket(t, 2), newModel(t, demomodel.Reader())
	d.run(0, "run", "--id", "priced", vendors.flags(), aspects(1), m.flags())
	vendors[0].edit("$12", "$15")
	vendors[1].edit("$12", "$19")

	again := []any{"resume", "priced", "--allow-private", m.flags(), "--redo", topics[0].question, "--of"}
	d.run(2, append(again, "Nobody")...).says("has no cell")
	d.run(2, append(again, "Acme", "--add-cost", "0")...).says("must be above zero")
	d.run(0, append(again, "Acme", "--add-cost", "2", "--out", "again")...).says("of $7")
	if matrix := d.read("again/matrix.csv"); !strings.Contains(matrix, "$15") || strings.Contains(matrix, "$19") {
		t.Errorf("the matrix is:\n%s", matrix)
	}

	d.run(0, "list", "--match", "bîrch", "--from", "2000-01-01").says("priced")
	d.run(0, "list", "--to", "2000-01-01").says("No run matches")
}
