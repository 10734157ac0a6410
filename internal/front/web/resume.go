package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/study"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// shortfall is what a run left undone, by its cause.
type shortfall struct {
	// These count cells. Stale ones are not among the blocked. The unjudged have passages where an answer was asked for.
	Stale, Blocked, Failed, Cancelled, Unjudged, Partial int
	// Unread names the subjects of the stale and the blocked.
	Unread []string
	// Failure is why the first failed cell did, and NoAnswer why the first unjudged one is so.
	Failure, NoAnswer string
}

// Explained reports whether any cell says why the run is not whole.
func (s shortfall) Explained() bool {
	return s.Stale+s.Blocked+s.Failed+s.Cancelled+s.Unjudged+s.Partial > 0
}

// Shortfall needs all of the run.
func (p resultsPage) Shortfall() (s shortfall) {
	for _, f := range p.Run.Findings {
		gap := coverage.Gap(f, p.Run.Model)
		switch {
		case f.Cancelled:
			s.Cancelled++
		case gap == "stale":
			s.Stale++
		case gap == "blocked":
			s.Blocked++
		case gap == "failed":
			s.Failed++
			s.Failure = cmp.Or(s.Failure, f.Reason)
		case gap == "excerpt":
			s.Unjudged++
			s.NoAnswer = cmp.Or(s.NoAnswer, f.Reason)
		case gap == "partial":
			s.Partial++
		}
		unread := !f.Cancelled && (gap == "stale" || gap == "blocked")
		if unread && f.Subject != "" && !slices.Contains(s.Unread, f.Subject) {
			s.Unread = append(s.Unread, f.Subject)
		}
	}
	return s
}

// MayResume reports whether the caller can take up the work of a run that has ended, from this page.
func (p runPage) MayResume() bool { return p.Mine() && p.Here() && p.Run.FinishedAt != nil }

// Caps are the run's limits for a hidden field, so that a top-up adds to what its sender saw, and only once.
func (p runPage) Caps() string {
	limits := proto.CloneOf(p.Run.Study.Limits)
	limits.CostMicros = new(p.Cap())
	return pack(&forayv1.Study{Limits: limits})
}

// resume goes on with a run, or with one cell of it, and returns what to confirm.
func (v *visit) resume(action string) (string, error) {
	before, err := v.part()
	if err != nil {
		return "", err
	}
	if !(runPage{v, before.Run}).Here() {
		return "", problem(connect.CodeInvalidArgument,
			"this process does not do the work of run %s. Go on with it at a terminal: foray resume %[1]s", before.Run.Id)
	}
	seen, err := v.unpack()
	if err != nil {
		return "", err
	}
	req := &forayv1.ResumeRunRequest{
		RunId: before.Run.Id, Retry: true, AddTo: seen.Limits, RedoSubject: v.form("subject"), RedoAspect: v.form("aspect"),
	}
	req.Add, err = v.limits()
	if err != nil {
		return "", invalid(err)
	}
	if proto.Size(req.Add) > 0 {
		action = "topped"
	} else if seen.Limits != nil && before.Run.FinishedAt == nil {
		return "", problem(connect.CodeInvalidArgument, "give an amount to add")
	}
	if _, err := v.ops.ResumeRun(v.ctx, req); err != nil {
		return "", err
	}
	after, err := v.part()
	if ended := before.Run.FinishedAt; ended != nil && ended.AsTime().Equal(after.GetRun().GetFinishedAt().AsTime()) {
		return "nothing", err
	}
	return action, err
}

// limits reads the caps of a form. Those left blank are absent.
func (v *visit) limits() (*forayv1.Limits, error) {
	l := &forayv1.Limits{}
	var errs []error
	read := func(name string, parse func(string) (int64, error)) *int64 {
		if v.form(name) == "" {
			return nil
		}
		n, err := parse(v.form(name))
		errs = append(errs, inField(name, err))
		return &n
	}
	l.CostMicros = read("cost", study.ParseUSD)
	l.Tokens = read("tokens", parseCount)
	l.ToolCalls = read("tool_calls", parseCount)
	if text := v.form("time"); text != "" {
		d, err := study.ParseDuration(text)
		errs = append(errs, inField("time", err))
		l.Time = durationpb.New(d)
	}
	return l, cmp.Or(errs...)
}

func parseCount(s string) (int64, error) {
	n, err := strconv.ParseInt(strings.NewReplacer(",", "", " ", "").Replace(s), 10, 64)
	if err != nil || n < 0 {
		return 0, problem(connect.CodeInvalidArgument, "%.40q is not a whole number of zero or more", s)
	}
	return n, nil
}
