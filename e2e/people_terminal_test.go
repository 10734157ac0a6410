//go:build unix

package e2e

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/foray/foray/internal/demo/demomodel"
)

// atTerminal starts foray on a terminal, whose screen is the process's standard
// error. reply types a line once a prompt is on the screen for one more time.
func (d desk) atTerminal(args ...[]string) (p *process, reply func(prompt, line string)) {
	p = &process{t: d.t, cmd: d.command(d.binary(), slices.Concat(args...)...), exited: make(chan struct{})}
	screen, err := pty.Start(p.cmd)
	must(d.t, err)
	go func() {
		defer close(p.exited)
		_, _ = io.Copy(&p.stderr, screen) // it fails when the process has gone
		_ = p.cmd.Wait()                  // the state holds the exit code
		_ = screen.Close()
	}()
	d.t.Cleanup(p.kill)
	seen := map[string]int{}
	return p, func(prompt, line string) {
		d.t.Helper()
		p.awaitOutput(&p.stderr, func(screen string) bool { return strings.Count(screen, prompt) > seen[prompt] })
		seen[prompt]++
		_, err := io.WriteString(screen, line+"\n")
		must(d.t, err)
	}
}

func TestReviewsAndCommandsAtATerminal(t *testing.T) {
	t.Parallel()
	d, vendors, h := newDesk(t), newMarket(t, 2), newHold(1)
	m := newModel(t, h.at(asks(demomodel.Extract, "Acme"), demomodel.Reader()))
	p, reply := d.atTerminal([]string{"run", "--id", "r", "--review-plan", "--review-kind", "search"}, vendors.flags(),
		aspects(1), m.flags())
	reply("[e]dit", "what")
	reply("[e]dit", "a")
	reply("[a]pprove, [r]eject", "a\na\na\na\na\na\na") // what is typed ahead approves nothing that follows
	reply("[a]pprove, [r]eject", "l")
	p.await(h.reached)
	reply("Research Birch", "")
	reply("steer TEXT", "pause")
	reply("The run is paused", "steer Mind the clinics.")
	d.run(0, "reject", "r", "w3", "not a rival").says("The run is paused")
	reply("Added to the goal", "resume")
	h.release()
	p.wait(3).says("type one of the letters", "not a rival")
	if m.count(asks(demomodel.Section, "Mind the clinics.")) != 1 || vendors[1].requests()["/"] > 0 {
		t.Errorf("the report lacks the addition, or Birch was read, in %s", p)
	}

	p, _ = d.atTerminal([]string{"run", "--id", "s", "--review-plan"}, vendors.flags(), aspects(1))
	p.awaitSaying("[e]dit")
	d.run(0, "approve", "s")
	p.wait(0).says("settled elsewhere")

	h = newHold(1)
	m = newModel(t, h.at(asks(demomodel.Section, ""), demomodel.Reader()))
	p, reply = d.atTerminal([]string{"run", "--id", "t"}, vendors.flags(), aspects(1), m.flags())
	p.await(h.reached)
	fetched := vendors.requests()
	reply("Run t", "fork Mind the dentists.")
	// The fork starts once the call in flight has ended.
	eventually(t, "the first run is paused", func() bool {
		return d.run(0, "status", "t", "--json").result().Status == "paused"
	})
	h.release()
	p.wait(0).says("a fork of it starts")
	if vendors.requests() != fetched || m.count(asks(demomodel.Section, "Mind the dentists.")) != 1 {
		t.Errorf("the fork read pages again, or lacks the addition, in %s", p)
	}
}
