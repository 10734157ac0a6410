package metrics_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/foray/foray/internal/testenv"
)

const (
	dashboard = "../../../deploy/monitoring/dashboard.json"
	alerts    = "../../../deploy/monitoring/alerts.yaml"
	manual    = "../../../docs/operator/monitoring.md"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// checkNames requires that the files name only metrics of the scrape, and that
// the manual and the dashboard leave none out.
func checkNames(t *testing.T, scrape string) {
	for _, path := range []string{dashboard, alerts, manual} {
		text := read(t, path)
		for _, name := range regexp.MustCompile(`foray_\w+`).FindAllString(text, -1) {
			if !strings.Contains(scrape, "\n"+name+"{") && (path != manual || !strings.Contains(scrape, "# TYPE "+name+" ")) {
				t.Errorf("%s names %s, which is not in the scrape", path, name)
			}
		}
		for _, family := range regexp.MustCompile(`# TYPE (foray_\w+)`).FindAllStringSubmatch(scrape, -1) {
			if path != alerts && !strings.Contains(text, family[1]) {
				t.Errorf("%s lacks %s", path, family[1])
			}
		}
	}
}

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, out)
	}
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	tests := strings.Replace(alerts, ".yaml", "_test.yaml", 1)
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, alerts), -1) {
		if !strings.Contains(read(t, tests), alert[1]) || !strings.Contains(read(t, manual), alert[1]) {
			t.Errorf("%s lacks a test or a line in the manual", alert[1])
		}
	}
	promtool(t, "", "check", "rules", alerts)
	promtool(t, "", "test", "rules", tests)
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	var board struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(read(t, dashboard)), &board))
	var rules []string
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			expr := strings.NewReplacer("$__rate_interval", "5m", "$__range", "6h").Replace(target.Expr)
			rules = append(rules, fmt.Sprintf("{record: query%d, expr: %q}", len(rules), expr))
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	path := filepath.Join(t.TempDir(), "queries.yaml")
	must(
		t,
		os.WriteFile(path, fmt.Appendf(nil, "groups: [{name: dashboard, rules: [%s]}]", strings.Join(rules, ",")), 0o600),
	)
	promtool(t, "", "check", "rules", path)
}
