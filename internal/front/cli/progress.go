package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	frameEvery  = 100 * time.Millisecond
	shownActive = 8
	barWidth    = 24
)

// progress follows a run on standard error: a panel that is redrawn on a
// terminal, and a line for each ended task elsewhere.
type progress struct {
	w io.Writer
	// keyboard says that the user can type commands.
	live, keyboard bool
	stop           chan struct{}
	done           sync.WaitGroup

	mu      sync.Mutex
	run     *forayv1.Run
	began   time.Time
	notices int
	// height is how many lines of the panel are on the screen.
	height int
	// holding is set during a prompt, and held has the lines that came meanwhile.
	holding bool
	held    []string
}

func newProgress(c *console, logLevel string) *progress {
	p := &progress{w: c.errOut, stop: make(chan struct{}), began: time.Now(), keyboard: c.terminal.present()}
	// Logs would tear the panel, and the old Windows console does not know its codes.
	fewLogs := logLevel == "warn" || logLevel == "error"
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	p.live = isTerminal(c.errOut) && os.Getenv("TERM") != "dumb" && fewLogs && !oldConsole
	if p.live {
		p.done.Go(p.animate)
	}
	return p
}

func (p *progress) animate() {
	for {
		select {
		case <-p.stop:
			return
		case <-time.After(frameEvery):
			p.mu.Lock()
			p.draw(nil, p.panel())
			p.mu.Unlock()
		}
	}
}

// isNews reports whether a task has ended since this process began, and was not reopened.
func (p *progress) isNews(t *forayv1.TaskState) bool {
	if len(t.Attempts) == 0 || t.Status < forayv1.TaskStatus_TASK_STATUS_DONE {
		return false
	}
	return t.Attempts[len(t.Attempts)-1].EndedAt.AsTime().After(p.began.Add(-time.Second))
}

func (p *progress) update(run *forayv1.Run, ended []*forayv1.TaskState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var lines []string
	if p.run == nil {
		lines = append(lines, fmt.Sprintf("Run %s, trace %s", run.Id, run.TraceId))
	}
	for _, t := range ended {
		if p.isNews(t) && (!p.live || t.Status == forayv1.TaskStatus_TASK_STATUS_FAILED) {
			lines = append(lines, taskLine(t))
		}
	}
	for _, notice := range run.Notices[min(p.notices, len(run.Notices)):] {
		lines = append(lines, "Note: "+notice)
	}
	for _, kind := range run.WaitingFor {
		if !slices.Contains(p.run.GetWaitingFor(), kind) {
			lines = append(lines, "Waiting for a worker of kind "+kind)
		}
	}
	lines = append(lines, outageNews(p.run, run)...)
	paused := forayv1.RunStatus_RUN_STATUS_PAUSED
	if run.Status == paused && p.run.GetStatus() != paused {
		lines = append(lines, "The run is paused; tasks that were handed out will finish.")
	}
	if len(run.Waits) > 0 && len(p.run.GetWaits()) == 0 && !p.keyboard {
		lines = append(lines, "Waiting for a person: "+run.Waits[0].Id+": "+display.Clip(gist(run.Waits[0]), 100))
	}
	p.run = run
	p.notices = len(run.Notices)
	if len(lines) > 0 {
		p.draw(lines, p.panel())
	}
}

// outageNews tells of the outages that have begun or ended since the summary before.
func outageNews(before, now *forayv1.Run) (lines []string) {
	has := func(run *forayv1.Run, o *forayv1.Outage) bool {
		same := func(other *forayv1.Outage) bool { return other.Models[0] == o.Models[0] }
		return slices.ContainsFunc(run.GetOutages(), same)
	}
	for _, o := range now.Outages {
		if !has(before, o) && now.FinishedAt == nil {
			lines = append(lines, render.Outage(now, o))
		}
	}
	for _, o := range before.GetOutages() {
		if !has(now, o) && now.Status != forayv1.RunStatus_RUN_STATUS_CANCELLED {
			lines = append(lines, "No longer waiting for "+o.Models[0]+".")
		}
	}
	return lines
}

// say adds a line above the panel.
func (p *progress) say(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.draw([]string{line}, p.panel())
}

// hold clears the panel and keeps the screen still, until release is called.
func (p *progress) hold() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.draw(nil, nil)
	p.holding = true
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.holding = false
		p.draw(p.held, p.panel())
		p.held = nil
	}
}

// typed notes that the user's Enter has moved the cursor down.
func (p *progress) typed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.height > 0 {
		p.height++
	}
}

func taskLine(t *forayv1.TaskState) string {
	last := t.Attempts[len(t.Attempts)-1]
	took := last.EndedAt.AsTime().Sub(last.DispatchedAt.AsTime())
	line := fmt.Sprintf("%s %s in %s", t.Spec.Id, enum.Word(t.Status), display.ShortDuration(took))
	if u := used(last.Usage); u != "" {
		line += ", " + u
	}
	if t.Error != "" {
		line += fmt.Sprintf(", after %s: %s", display.Count(len(t.Attempts), "attempt"), t.Error)
	}
	return line
}

// headline is the panel's first line: a bar, and what has been used.
func (p *progress) headline() string {
	n := p.run.Progress
	u := p.run.Usage
	ended := n.Done + n.Failed + n.Skipped
	filled := int(barWidth * ended / max(n.Total, 1))
	bar := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
	line := join(fmt.Sprintf("%s %d/%d tasks", bar, ended, n.Total), display.Count(u.ToolCalls, "tool call"),
		display.Count(tokens(u), "token"), cost(u), time.Since(p.began).Truncate(time.Second).String())
	switch {
	case p.run.Status == forayv1.RunStatus_RUN_STATUS_PAUSED:
		return join(line, "paused")
	case n.Waits > 0:
		return join(line, fmt.Sprintf("%d waiting for a person", n.Waits))
	}
	return line
}

func (p *progress) panel() []string {
	if !p.live || p.run == nil {
		return nil
	}
	lines := []string{p.headline()}
	for _, o := range p.run.Outages {
		lines = append(lines, render.Outage(p.run, o))
	}
	if p.keyboard {
		lines = append(lines, "Press Enter to pause, resume, steer, fork or cancel.")
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	frame := spinner[int(time.Since(p.began)/frameEvery)%len(spinner)]
	for i, t := range p.run.Tasks {
		if i == shownActive {
			return append(lines, fmt.Sprintf("… and %d more", len(p.run.Tasks)-i))
		}
		line := fmt.Sprintf("%c %s: %s", frame, t.Spec.Kind, cmp.Or(t.Spec.Subject, t.Spec.Brief))
		if len(t.Attempts) > 1 {
			line += fmt.Sprintf(" (attempt %d)", len(t.Attempts))
		}
		lines = append(lines, line)
	}
	return lines
}

// draw replaces the panel with lines that stay, and a new panel below them.
func (p *progress) draw(lines, panel []string) {
	if p.holding {
		p.held = append(p.held, lines...)
		return
	}
	var b strings.Builder
	if p.height > 0 {
		fmt.Fprintf(&b, "\r\x1b[%dA\x1b[J", p.height)
	}
	for _, line := range lines {
		b.WriteString(display.Line(line) + "\n")
	}
	for _, line := range panel { // unwrapped, so that its height is known
		b.WriteString("\x1b[?7l" + display.Line(line) + "\x1b[?7h\n")
	}
	p.height = len(panel)
	_, _ = io.WriteString(p.w, b.String())
}

func (p *progress) close() {
	close(p.stop)
	p.done.Wait()
	p.draw(nil, nil)
}
