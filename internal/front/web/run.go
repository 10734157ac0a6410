package web

import (
	"slices"
	"strconv"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// listShown is how many remarks, decisions and open waits a run's page has.
const listShown = 100

// runPage is what every page of one run shows at its head.
type runPage struct {
	*visit
	Run *forayv1.Run
}

// Path is the address of the run's page.
func (p runPage) Path() string { return runPath(p.Run.Id) }

// Mine reports whether the caller may change the run.
func (p runPage) Mine() bool { return p.May(p.Run.User) }

// SavedStudy names the saved study that the run belongs to, unless that has been deleted.
func (p runPage) SavedStudy() string {
	if p.homes == nil {
		p.homes = map[string]string{}
	}
	if _, known := p.homes[p.Run.Id]; !known {
		p.homes[p.Run.Id] = p.Run.SavedStudy
		// If the study cannot be read just now, its own page will say why.
		if home, err := p.homeOf(p.Run); home == nil && err == nil {
			p.homes[p.Run.Id] = ""
		}
	}
	return p.homes[p.Run.Id]
}

// Researching reports whether cells may still fill.
func (p runPage) Researching() bool { return render.Researching(p.Run) }

// OnlyPassages reports whether the run has done research, and without a model.
func (p runPage) OnlyPassages() bool { return render.OnlyPassages(p.Run) }

// IsMatrix reports whether the run has subjects and aspects.
func (p runPage) IsMatrix() bool { return len(p.Run.Study.Subjects)*len(p.Run.Study.Aspects) > 0 }

// Unfinished reports whether the run has work that resuming would do.
func (p runPage) Unfinished() bool {
	return p.Run.Status == forayv1.RunStatus_RUN_STATUS_PAUSED ||
		p.Run.FinishedAt != nil && (p.Run.Status != forayv1.RunStatus_RUN_STATUS_COMPLETE || p.Run.StopReason != "")
}

// Is reports whether the run has a status, as result.json spells it.
func (p runPage) Is(status string) bool { return render.Status(p.Run.Status) == status }

// Ended counts the tasks that have ended.
func (p runPage) Ended() int32 {
	return p.Run.Progress.Done + p.Run.Progress.Failed + p.Run.Progress.Skipped
}

// Here reports whether this process would do the run's work, were it resumed.
func (p runPage) Here() bool {
	return p.Run.Pool == p.Caller.Pool && (p.Serving() || p.Run.FinishedAt == nil)
}

// OwnProcess reports whether the run belongs to a foray run or foray demo.
func (p runPage) OwnProcess() bool { return p.Run.Pool == plan.PrivatePool+p.Run.Id }

// Repeatable reports whether the caller can start the same study here. The
// demo's sites exist only in the demo's own process.
func (p runPage) Repeatable() bool { return p.MayStart() && p.Run.Labels["demo"] == "" }

// part returns the run of the address, with the rows of some subjects.
func (v *visit) part(subjects ...string) (*forayv1.GetRunPartResponse, error) {
	return v.ops.GetRunPart(v.ctx, &forayv1.GetRunPartRequest{RunId: v.r.PathValue("run"), Subjects: subjects})
}

// whole returns all of a run.
func (v *visit) whole(id string) (*forayv1.Run, error) {
	res, err := v.ops.GetRun(v.ctx, &forayv1.GetRunRequest{RunId: id})
	return res.GetRun(), err
}

// visitRun returns the head of a page about all of the address's run.
func (v *visit) visitRun() (p runPage, cursor int32, err error) {
	// The cursor is taken first, so that nothing falls between the page and its stream.
	part, err := v.part()
	if err != nil {
		return p, 0, err
	}
	run, err := v.whole(part.Run.Id)
	v.Title, v.Tab = render.Title(run.GetStudy()), "runs"
	return runPage{v, run}, part.Cursor, err
}

func cellsOf(run *forayv1.Run) string { return runPath(run.Id) + "/cells/" }

type resultsPage struct {
	runPage
	View  render.View
	Inbox waitGroup
	// From is where the page's stream begins.
	From string
}

func (p resultsPage) remarks() []*forayv1.TaskState {
	return slices.DeleteFunc(slices.Clone(p.Run.Tasks), func(t *forayv1.TaskState) bool { return t.Text == "" })
}

// Remarks are the first of the tasks that said something besides their findings.
func (p resultsPage) Remarks() []*forayv1.TaskState {
	tasks := p.remarks()
	return tasks[:min(len(tasks), listShown)]
}

// MoreRemarks counts the others.
func (p resultsPage) MoreRemarks() int { return max(0, len(p.remarks())-listShown) }

// Decisions are the latest of the closed waits.
func (p resultsPage) Decisions() []*forayv1.Wait {
	return p.Run.Answered[max(0, len(p.Run.Answered)-listShown):]
}

func (v *visit) run() error {
	head, cursor, err := v.visitRun()
	if err != nil {
		return err
	}
	view := render.NewView(head.Run, cellsOf(head.Run))
	p := resultsPage{runPage: head, View: view, From: placeOf(head.Run, cursor).String()}
	p.Inbox, err = v.waitGroup(head.Run, head.Run.Waits)
	if err != nil {
		return err
	}
	return v.show("run.html", p)
}

func (v *visit) download() error {
	return rpc.Download(v.ctx, v.ops, v.w, v.r.PathValue("run"), v.r.PathValue("name"))
}

// act carries out one of the buttons of a run's page.
func (v *visit) act() (err error) {
	id := v.r.PathValue("run")
	action := v.r.PathValue("action")
	anchor := ""
	if n, err := strconv.Atoi(v.form("cell")); err == nil {
		anchor = "#c" + strconv.Itoa(n)
	}
	switch action {
	case "pause":
		_, err = v.ops.PauseRun(v.ctx, &forayv1.PauseRunRequest{RunId: id})
	case "cancel":
		_, err = v.ops.CancelRun(v.ctx, &forayv1.CancelRunRequest{RunId: id})
	case "delete":
		if _, err := v.ops.DeleteRun(v.ctx, &forayv1.DeleteRunRequest{RunId: id}); err != nil {
			return err
		}
		return v.redirect("/?done=delete")
	case "steer":
		_, err = v.ops.SteerRun(v.ctx, &forayv1.SteerRunRequest{RunId: id, Text: v.form("text")})
	case "resume", "redo":
		action, err = v.resume(action)
	case "pin", "unpin":
		pin := &forayv1.Pin{Subject: v.form("subject"), Aspect: v.form("aspect")}
		if action == "pin" {
			pin.Value = v.form("value")
			pin.Note = v.form("note")
			if pin.Value == "" {
				return problem(connect.CodeInvalidArgument, "a pin needs a value")
			}
		}
		_, err = v.ops.PinCell(v.ctx, &forayv1.PinCellRequest{RunId: id, Pin: pin})
	default:
		return errNoPage
	}
	if err != nil {
		return err
	}
	if action == "redo" { // only the run's own page shows it at work
		return v.redirect(runPath(id) + "?done=redo" + anchor)
	}
	return v.backTo(runPath(id)+anchor, action)
}

// invalid marks an error as the caller's to mend, unless it has a code. It leaves nil alone.
func invalid(err error) error {
	if err == nil || connect.CodeOf(err) != connect.CodeUnknown {
		return err
	}
	return connect.NewError(connect.CodeInvalidArgument, err)
}
