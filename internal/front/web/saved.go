package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	studiesPerPage = 25
	// takenHeader tells the page's script that a name is taken by a study that the caller may replace.
	takenHeader = "Foray-Taken"
)

func studyPath(name string) string { return "/studies/" + url.PathEscape(name) }

// studyPage is a saved study with its runs. It is a row of the list, and the head of the study's own pages.
type studyPage struct {
	*visit
	*forayv1.GetStudyResponse
	// Section is the current link of the study's tabs.
	Section string
}

func (v *visit) study(name string) (studyPage, error) {
	res, err := v.ops.GetStudy(v.ctx, &forayv1.GetStudyRequest{Name: name})
	return studyPage{visit: v, GetStudyResponse: res}, err
}

// visitStudy returns the head of a page about the address's study.
func (v *visit) visitStudy(section string) (studyPage, error) {
	p, err := v.study(v.r.PathValue("name"))
	p.Section = section
	v.Title = p.GetSaved().GetName()
	v.Tab = "studies"
	return p, err
}

// Path is the address of the study's page.
func (p studyPage) Path() string { return studyPath(p.Saved.Name) }

// Mine reports whether the caller may run and change the study.
func (p studyPage) Mine() bool { return p.May(p.Saved.User) }

// Last is the latest run, or nil.
func (p studyPage) Last() *forayv1.StudyRun {
	if len(p.Runs) == 0 {
		return nil
	}
	return p.Runs[0]
}

// StartKey names a start in advance, so that a second click starts no second run.
func (studyPage) StartKey() string { return service.NewRunID("") }

// kept reports whether a run of the study can still be opened.
func (p studyPage) kept(id string) bool {
	return slices.ContainsFunc(p.Runs, func(r *forayv1.StudyRun) bool { return r.RunId == id && !r.Deleted })
}

type studiesPage struct {
	*visit
	Studies []studyPage
	Query   string
	// First and More lead to other pages of the same search, if there are any.
	First, More string
}

func (v *visit) studies() error {
	v.Title, v.Tab = "Studies", "studies"
	res, err := v.ops.ListStudies(v.ctx, &forayv1.ListStudiesRequest{})
	if err != nil {
		return err
	}
	p := studiesPage{visit: v, Query: v.query("q")}
	search := "/studies?q=" + url.QueryEscape(p.Query)
	from := v.query("from")
	if from != "" {
		p.First = search
	}
	for _, saved := range res.Saved {
		if saved.Name < from || !service.Finds(p.Query, saved.Study, saved.Name, saved.User) {
			continue
		}
		if len(p.Studies) == studiesPerPage {
			p.More = search + "&from=" + url.QueryEscape(saved.Name)
			break
		}
		row, err := v.study(saved.Name)
		if connect.CodeOf(err) == connect.CodeNotFound { // deleted since it was listed
			continue
		}
		if err != nil {
			return err
		}
		p.Studies = append(p.Studies, row)
	}
	return v.show("studies.html", p)
}

// schedules keeps the addresses of v0.1.0 working.
func (v *visit) schedules() error {
	return v.redirect(strings.TrimSuffix(studyPath(v.r.PathValue("name")), "/"))
}

// actOnStudy carries out one of a study's buttons.
func (v *visit) actOnStudy() error {
	name := v.r.PathValue("name")
	switch action := v.r.PathValue("action"); action {
	case "run":
		res, err := v.ops.RunStudy(v.ctx, &forayv1.RunStudyRequest{Name: name, IdempotencyKey: v.form("key")})
		if err != nil {
			return err
		}
		return v.started(res.Run, res.Existed)
	case "pause", "resume":
		if _, err := v.ops.PauseStudy(v.ctx, &forayv1.PauseStudyRequest{Name: name, Paused: action == "pause"}); err != nil {
			return err
		}
		return v.backTo(studyPath(name), action+"-study")
	case "delete":
		if _, err := v.ops.DeleteStudy(v.ctx, &forayv1.DeleteStudyRequest{Name: name}); err != nil {
			return err
		}
		return v.redirect("/studies?done=deleted")
	}
	return errNoPage
}

// backTo leads to the page of the studies from which a form was sent, or else to another, with a confirmation.
func (v *visit) backTo(other, done string) error {
	from, err := url.Parse(v.r.Referer())
	if err != nil || !strings.HasPrefix(from.Path+"/", "/studies/") {
		path, anchor, _ := strings.Cut(other, "#")
		return v.redirect(display.Join("#", path+"?done="+done, anchor))
	}
	query := from.Query()
	query.Set("done", done)
	return v.redirect(from.EscapedPath() + "?" + query.Encode())
}

// saveNew saves a study under review. The run that it was to be compared with becomes its first.
func (v *visit) saveNew(st *forayv1.Study) error {
	saved := &forayv1.SavedStudy{Name: v.form("saved"), Study: st}
	if err := readPicker(v.r.PostForm).apply(saved); err != nil {
		return err
	}
	// Consent to replace one study does not pass to a name that is typed afterwards.
	req := &forayv1.SaveStudyRequest{Saved: saved, OnlyNew: v.form("replace") != saved.Name}
	if since := v.form("since"); since != service.Last {
		req.AdoptRunId = since
	}
	_, err := v.ops.SaveStudy(v.ctx, req)
	if connect.CodeOf(err) == connect.CodeAlreadyExists {
		return v.taken(saved.Name)
	}
	if err != nil {
		return err
	}
	return v.redirect(studyPath(saved.Name) + "?done=saved")
}

// taken returns the question that is asked of a name that another study has.
func (v *visit) taken(name string) error {
	other, err := v.study(name)
	if err != nil {
		return err
	}
	way := "Choose another name"
	if other.Mine() {
		v.w.Header().Set(takenHeader, name)
		way += ", or replace that study's subjects, questions and schedule with these. Its runs would stay"
	}
	about := display.Join(", ", "“"+display.Clip(render.Title(other.Saved.Study), 80)+"”",
		display.Count(len(other.Runs), "run"))
	if other.Saved.User != "" {
		about += ", by " + other.Saved.User
	}
	return problem(connect.CodeAlreadyExists, "there is already a study named %s (%s). %s", name, about, way)
}

// savedForm returns the form of the address's study.
func (v *visit) savedForm() (*studyForm, error) {
	p, err := v.visitStudy("")
	if err != nil {
		return nil, err
	}
	if !p.Mine() {
		return nil, problem(connect.CodePermissionDenied, "only the study's owner or an admin may edit it")
	}
	f := v.formOf("edit", p.Saved.Study)
	f.Saved = p.Saved
	f.When = pickerOf(p.Saved)
	return f, nil
}

// Revision tells one saving of the form's study from the next.
func (f studyForm) Revision() string { return f.Saved.SavedAt.AsTime().Format(time.RFC3339Nano) }

func (v *visit) editStudyForm() error {
	f, err := v.savedForm()
	if err != nil {
		return err
	}
	return f.draw(http.StatusOK)
}

func (v *visit) editStudy() error {
	f, err := v.savedForm()
	if err != nil {
		return err
	}
	f.When = readPicker(v.r.PostForm)
	saved := proto.CloneOf(f.Saved)
	saved.Study, err = f.read()
	if err == nil {
		err = inField("repeat", f.When.apply(saved))
	}
	if err != nil {
		return f.refuse(err)
	}
	// The second of two clicks finds its own edit saved, which is no conflict.
	if v.form("revision") != f.Revision() && !proto.Equal(saved, f.Saved) {
		return f.refuse(problem(connect.CodeInvalidArgument, "the study was edited elsewhere after you opened this form. "+
			"Nothing is saved yet: save again to put what is below in the place of that edit"))
	}
	if _, err := v.ops.SaveStudy(v.ctx, &forayv1.SaveStudyRequest{Saved: saved, KeepOwner: true}); err != nil {
		return f.refuse(v.locate(saved.Study, err))
	}
	if f.notices != nil {
		return f.savedWithNotices()
	}
	return v.redirect(studyPath(saved.Name) + "?done=saved")
}

// savedWithNotices shows the form as it is now saved, with what reading its list of subjects had to guess.
func (f *studyForm) savedWithNotices() error {
	again, err := f.savedForm()
	if err != nil {
		return err
	}
	again.Notices = f.notices
	return again.draw(http.StatusOK)
}
