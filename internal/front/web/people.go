package web

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// IsAdmin reports whether the caller may act for everyone.
func (v *visit) IsAdmin() bool { return service.IsAdmin(v.ctx) }

// TakesMail reports whether a saved study can have an address.
func (v *visit) TakesMail() bool { return v.site.cfg.Mailbox }

// MayAnswer reports whether the caller may close the run's waits.
func (p runPage) MayAnswer() bool { return service.MayAnswer(p.ctx, p.Run) }

// Barred says why the caller may not approve a wait, or is empty.
func (p runPage) Barred(w *forayv1.Wait) string {
	if err := service.CheckApproval(p.ctx, p.Run, w); err != nil {
		return plainly(err)
	}
	return ""
}

// Orphans returns, to an admin, the saved studies whose owner has left. A fault hides them, and no more.
func (v *visit) Orphans() []*forayv1.SavedStudy {
	if !v.IsAdmin() || !v.Serving() {
		return nil
	}
	res, _ := v.ops.ListStudies(v.ctx, &forayv1.ListStudiesRequest{})
	return slices.DeleteFunc(res.GetSaved(), func(s *forayv1.SavedStudy) bool { return !s.Orphaned })
}

// TokensFault says, to an admin, why the tokens file is refused.
func (v *visit) TokensFault() string {
	if fault := v.site.cfg.TokensFault; fault != nil && v.IsAdmin() {
		if err := fault(); err != nil {
			return err.Error()
		}
	}
	return ""
}

type peoplePage struct {
	*visit
	People []*forayv1.Person
	// Session is the id of this browser's.
	Session string
}

// browsers pairs a word of a User-Agent with a name. Each browser also has the words of those after it.
var browsers = [][2]string{
	{"Edg", "Edge"}, {"Firefox/", "Firefox"}, {"Chrome/", "Chrome"}, {"CriOS/", "Chrome"}, {"Safari/", "Safari"},
}

var systems = [][2]string{
	{"Android", "Android"},
	{"iPhone", "iOS"},
	{"iPad", "iOS"},
	{"Windows", "Windows"},
	{"Mac OS", "macOS"},
	{"Linux", "Linux"},
}

// Browser names the browser of a session, as far as its own word goes.
func (peoplePage) Browser(s *forayv1.Session) string {
	var names []string
	for _, table := range [][][2]string{browsers, systems} {
		if i := slices.IndexFunc(table, func(row [2]string) bool { return strings.Contains(s.Browser, row[0]) }); i >= 0 {
			names = append(names, table[i][1])
		}
	}
	if len(names) == 0 {
		return "Unknown browser"
	}
	return strings.Join(names, " on ")
}

func (v *visit) people() error {
	res, err := v.ops.ListPeople(v.ctx, &forayv1.ListPeopleRequest{})
	if err != nil {
		return err
	}
	v.Tab = "people"
	v.Title = "Your sessions"
	if v.IsAdmin() {
		v.Title = "People"
	}
	return v.show("people.html", peoplePage{v, res.People, rpc.SessionID(v.cookieValue(sessionCookie))})
}

func (v *visit) actOnPerson() (err error) {
	var done string
	switch name := v.form("name"); v.r.PathValue("action") {
	case "signout":
		done = "signed-out"
		_, err = v.ops.EndSessions(v.ctx, &forayv1.EndSessionsRequest{Name: name, SessionId: v.form("session")})
	case "remove":
		done = "removed"
		_, err = v.ops.RemovePerson(v.ctx, &forayv1.RemovePersonRequest{Name: name})
	case "take-over":
		done = "taken-over"
		_, err = v.ops.PauseStudy(v.ctx, &forayv1.PauseStudyRequest{Name: name})
	default:
		return errNoPage
	}
	if err != nil {
		return err
	}
	return v.redirect("/people?done=" + done)
}

type addressPage struct {
	*visit
	Saved *forayv1.SavedStudy
	// Address is set only in answer to the request that made it.
	Address string
}

func (v *visit) studyAddress() error { return v.showAddress("") }

func (v *visit) showAddress(address string) error {
	res, err := v.ops.GetStudy(v.ctx, &forayv1.GetStudyRequest{Name: v.r.PathValue("name")})
	if err != nil {
		return err
	}
	v.Tab = "studies"
	v.Title = "Start " + res.Saved.Name + " by e-mail"
	return v.show("address.html", addressPage{v, res.Saved, address})
}

func (v *visit) setStudyAddress() error {
	req := &forayv1.SetStudyAddressRequest{Name: v.r.PathValue("name"), Off: v.form("off") != ""}
	res, err := v.ops.SetStudyAddress(v.ctx, req)
	switch {
	case err != nil:
		return err
	case req.Off:
		return v.redirect(studyPath(req.Name) + "?done=no-address")
	}
	return v.showAddress(res.Address)
}
