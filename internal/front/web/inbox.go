package web

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// planShown is how many subjects a plan's card names.
const planShown = 12

// waitGroup is the open waits of one run.
type waitGroup struct {
	runPage
	Cards []waitCard
	// Back is the page to return to after an answer.
	Back string
}

type waitCard struct {
	runPage
	Wait *forayv1.Wait
	Back string
}

// Reviews are the calls and tasks that can be approved together.
func (g waitGroup) Reviews() []waitCard {
	return slices.DeleteFunc(slices.Clone(g.Cards), func(c waitCard) bool {
		return c.Wait.Kind != forayv1.WaitKind_WAIT_KIND_CALL && c.Wait.Kind != forayv1.WaitKind_WAIT_KIND_TASK
	})
}

// Subjects are the first of the plan's subjects, or all if the run has found them, since nobody has seen those yet.
func (c waitCard) Subjects() []*forayv1.Subject {
	if c.Run.Discovery != nil {
		return c.Run.Study.Subjects
	}
	return c.Run.Study.Subjects[:min(len(c.Run.Study.Subjects), planShown)]
}

// Others are the subjects after those, which start out folded.
func (c waitCard) Others() []*forayv1.Subject { return c.Run.Study.Subjects[len(c.Subjects()):] }

// Unplaced names the subjects that have neither a site nor a folder.
func (c waitCard) Unplaced() (names []string) {
	for _, s := range c.Run.Study.Subjects {
		if !subject.IsPlaced(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

// Cap is the most that the run may spend. The day's budget may lower it for now, but not for good.
func (p runPage) Cap() int64 {
	return cmp.Or(p.Run.AskedCostMicros, p.Run.Study.Limits.GetCostMicros())
}

// Replans reports whether a rejection with feedback leads to another plan.
func (c waitCard) Replans() bool { return plan.TakesFeedback(c.Run.Study, c.Run.Model) }

// Briefs are the plan's tasks that its subjects and aspects do not imply.
func (c waitCard) Briefs() []*forayv1.StudyTask {
	return slices.DeleteFunc(slices.Clone(plan.Editable(c.Run).Tasks), func(t *forayv1.StudyTask) bool {
		return t.Kind == plan.KindSummarize
	})
}

type kindCount struct {
	Name  string
	Count int
}

// Tasks are those of the plan, less the ones that have found its subjects.
func (c waitCard) Tasks() []*forayv1.TaskState {
	return slices.DeleteFunc(slices.Clone(c.Run.Tasks), func(t *forayv1.TaskState) bool {
		return plan.RoleOf(t.Spec) == plan.Finding && c.Run.Discovery.GetStopReason() != ""
	})
}

// Kinds counts the plan's tasks of each kind, in the plan's order.
func (c waitCard) Kinds() (kinds []kindCount) {
	for _, t := range c.Tasks() {
		i := slices.IndexFunc(kinds, func(k kindCount) bool { return k.Name == t.Spec.Kind })
		if i < 0 {
			i = len(kinds)
			kinds = append(kinds, kindCount{Name: t.Spec.Kind})
		}
		kinds[i].Count++
	}
	return kinds
}

// waitGroup takes a summary. It loads the rest of the run only to show a plan.
func (v *visit) waitGroup(run *forayv1.Run, waits []*forayv1.Wait) (g waitGroup, err error) {
	if slices.ContainsFunc(waits, func(w *forayv1.Wait) bool { return w.Kind == forayv1.WaitKind_WAIT_KIND_PLAN }) {
		run, err = v.whole(run.Id)
		if err != nil {
			return g, err
		}
	}
	g = waitGroup{runPage: runPage{v, run}, Back: runPath(run.Id)}
	if v.Tab == "inbox" {
		g.Back = "/inbox"
	}
	for _, w := range waits[:min(len(waits), listShown)] {
		g.Cards = append(g.Cards, waitCard{g.runPage, w, g.Back})
	}
	return g, nil
}

// InboxCount is the number on the top bar. A fault hides it, and no more.
func (v *visit) InboxCount() int {
	res, _ := v.ops.ListWaits(v.ctx, &forayv1.ListWaitsRequest{})
	return len(res.GetWaits())
}

func (v *visit) inbox() error {
	v.Title, v.Tab = "Inbox", "inbox"
	res, err := v.ops.ListWaits(v.ctx, &forayv1.ListWaitsRequest{})
	if err != nil {
		return err
	}
	var ids []string
	byRun := map[string][]*forayv1.Wait{}
	for _, w := range res.Waits {
		if byRun[w.RunId] == nil {
			ids = append(ids, w.RunId)
		}
		byRun[w.RunId] = append(byRun[w.RunId], w)
	}
	p := struct {
		*visit
		Groups []waitGroup
	}{visit: v}
	for _, id := range ids {
		part, err := v.ops.GetRunPart(v.ctx, &forayv1.GetRunPartRequest{RunId: id})
		if err != nil {
			return err
		}
		g, err := v.waitGroup(part.Run, byRun[id])
		if err != nil {
			return err
		}
		p.Groups = append(p.Groups, g)
	}
	return v.show("inbox.html", p)
}

// answerKey lets a form be sent twice, and still tells a second person that they came too late.
func (v *visit) answerKey(req *forayv1.AnswerWaitRequest) string {
	// What cannot be encoded is refused in any case.
	answer, _ := proto.MarshalOptions{Deterministic: true}.Marshal(req)
	return fmt.Sprintf("page-%.12x", sha256.Sum256(append(answer, v.CSRF...)))
}

// answer closes the waits that the form names: those that its sender saw, and no newer one.
func (v *visit) answer() error {
	verdict := map[string]forayv1.Verdict{
		"approve": forayv1.Verdict_VERDICT_APPROVED,
		"reject":  forayv1.Verdict_VERDICT_REJECTED,
		"end":     forayv1.Verdict_VERDICT_REJECTED,
		"answer":  forayv1.Verdict_VERDICT_ANSWERED,
	}[v.form("verdict")]
	ids := slices.DeleteFunc(v.r.PostForm["wait"], func(id string) bool { return id == "" })
	if verdict == 0 || len(ids) == 0 {
		return problem(connect.CodeInvalidArgument, "the form names no wait, or no verdict")
	}
	var lost []error
	for _, id := range ids {
		req := &forayv1.AnswerWaitRequest{RunId: v.r.PathValue("run"), WaitId: id, Verdict: verdict, Text: v.form("text")}
		req.EndRun = v.form("verdict") == "end"
		req.IdempotencyKey = v.answerKey(req)
		if _, err := v.ops.AnswerWait(v.ctx, req); connect.CodeOf(err) == connect.CodeAborted {
			lost = append(lost, err)
		} else if err != nil {
			return err
		}
	}
	switch {
	case len(lost) == len(ids):
		return lost[0]
	case len(lost) > 0:
		return problem(connect.CodeInvalidArgument,
			"%d of the %d had been answered or withdrawn meanwhile, and the others are now %s",
			len(lost), len(ids), enum.Word(verdict))
	}
	return v.redirect(local(v.form("back")) + "?done=" + enum.Word(verdict))
}
