package service

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// checkOf returns what must hold of each wait for c to close it with a verdict.
// Only an approval lets anything happen, so only that is ever barred.
func (c Caller) checkOf(verdict forayv1.Verdict) engine.WaitCheck {
	if verdict != forayv1.Verdict_VERDICT_APPROVED {
		return nil
	}
	return c.mayApprove
}

// mayApprove returns nil unless a wait needs a second person, and c is none.
func (c Caller) mayApprove(run *forayv1.Run, w *forayv1.Wait) error {
	const wayOut = "(ask someone else with the role review or admin, or have serve run with --self-review)"
	needsSecond := w.Required || plan.Overrules(c.Name, w.RejectedBy)
	// Sign-in puts an address in lower case, and the name of the same person's token may not be.
	isCaller := func(author string) bool { return strings.EqualFold(author, c.Name) }
	switch {
	case !needsSecond || c.SelfReview:
		return nil
	case c.Studies != nil:
		// Such a secret is handed to the study's own people.
		return denied("%s needs a second person, so a secret that is limited to some studies cannot approve it", w.Id)
	case !slices.ContainsFunc(run.Authors, isCaller):
		return nil
	case w.Required:
		return denied("the operator requires this review, and you cannot give it, having had a hand in the run %s", wayOut)
	}
	return denied("%s rejected this before, and you cannot overrule that, having had a hand in the run %s",
		strings.Join(w.RejectedBy, " and "), wayOut)
}

// MayAnswer reports whether the context's caller may close the waits of a run.
func MayAnswer(ctx context.Context, run *forayv1.Run) bool {
	c := callerOf(ctx)
	return c.has(toReview) || c.mayChange(run.User) == nil
}

// CheckApproval returns why the context's caller, who MayAnswer, may not approve a wait, or nil.
func CheckApproval(ctx context.Context, run *forayv1.Run, w *forayv1.Wait) error {
	return callerOf(ctx).mayApprove(run, w)
}

// mayTouchStudy returns nil unless c is limited to other saved studies.
func (c Caller) mayTouchStudy(name string) error {
	if c.Studies == nil || slices.Contains(c.Studies, name) {
		return nil
	}
	return denied("this secret is limited to the saved studies %s, and their runs", strings.Join(c.Studies, ", "))
}

// checkScope is mayTouchStudy for a run. A limited caller is not told whether another's run exists.
func (s *operations) checkScope(ctx context.Context, c Caller, runID string) error {
	if c.Studies == nil {
		return nil
	}
	run, err := s.engine.Summary(ctx, runID)
	if err != nil && !errors.Is(err, engine.ErrNotFound) {
		return err
	}
	if run.GetPool() != s.engine.Pool() { // another pool may have a study of the same name
		return c.mayTouchStudy("")
	}
	return c.mayTouchStudy(run.SavedStudy)
}
