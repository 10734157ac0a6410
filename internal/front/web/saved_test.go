package web_test

import (
	"html"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// with returns a form with more fields, given as names and values.
func with(form url.Values, fields ...string) url.Values {
	form = maps.Clone(form)
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return form
}

var (
	inputTag    = regexp.MustCompile(`<input[^>]* name="([^"]+)"(?: value="([^"]*)")?[^>]*>`)
	textareaTag = regexp.MustCompile(`(?s)<textarea name="([^"]+)"[^>]*>(.*?)</textarea>`)
	selectTag   = regexp.MustCompile(`(?s)<select name="([^"]+)".*?</select>`)
	chosenTag   = regexp.MustCompile(`value="([^"]*)" selected`)
)

// formOf returns what a browser would send of the form that begins with a text.
func formOf(page, start string) url.Values {
	_, page, _ = strings.Cut(page, start)
	page, _, _ = strings.Cut(page, "</form>")
	form := url.Values{}
	for _, m := range append(inputTag.FindAllStringSubmatch(page, -1), textareaTag.FindAllStringSubmatch(page, -1)...) {
		if !strings.Contains(m[0], `type="checkbox"`) || strings.Contains(m[0], " checked") {
			form.Add(m[1], html.UnescapeString(m[2]))
		}
	}
	for _, m := range selectTag.FindAllStringSubmatch(page, -1) {
		for _, chosen := range chosenTag.FindAllStringSubmatch(m[0], 1) {
			form.Add(m[1], chosen[1])
		}
	}
	return form
}

func (b *browser) says(path string, texts ...string) string {
	b.t.Helper()
	page := b.load(path, nil, http.StatusOK, "")
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(page), text) {
			b.t.Errorf("no %q in %s:\n%s", text, path, page)
		}
	}
	return page
}

func (b *browser) study(name string) *forayv1.GetStudyResponse {
	b.t.Helper()
	res, err := b.Admin.GetStudy(b.t.Context(), &forayv1.GetStudyRequest{Name: name})
	b.must(err)
	return res
}

// save stores the deployment's study for Mondays at 08:00 in Berlin, as the user "run".
func (b *browser) save(name string) {
	b.t.Helper()
	saved := &forayv1.SavedStudy{Name: name, Study: b.Study, Cron: "0 8 * * mon", TimeZone: "Europe/Berlin"}
	owner := b.ClientOf(service.Caller{Name: "run", Role: service.Run})
	_, err := owner.SaveStudy(b.t.Context(), &forayv1.SaveStudyRequest{Saved: saved})
	b.must(err)
}

// runNow presses a study's button, and returns the run when it has ended.
func (b *browser) runNow(name string) *forayv1.Run {
	b.t.Helper()
	path := "/studies/" + name + "/run"
	b.load(path, formOf(b.says("/studies"), `action="`+path+`"`), http.StatusOK, "In the study")
	id := b.study(name).Saved.LastRunId
	b.Await(id)
	return b.Run(id)
}

func (b *browser) setPrice(price string) {
	text := "# Plans\n\nThe Team plan's price is " + price + " a seat."
	b.must(os.WriteFile(filepath.Join(b.Study.Subjects[0].Folder, "plans.md"), []byte(text), 0o600))
}

func TestAnEditKeepsAStudysNameTimeZoneAndOwner(t *testing.T) {
	b := newBrowser(t, node.Config{HostedOnly: true})
	b.save("rivals")
	want := proto.CloneOf(b.study("rivals").Saved)
	b.signIn(service.Admin)
	form := formOf(b.says("/studies/rivals/edit", "<h1>Edit rivals</h1>", `class="primary">Save<`), `class="study"`)
	edit := with(form, "list", strings.TrimSpace(form.Get("list"))+"\nBolt,bolt.test", "watch", "New plans", "us", "bolt")
	b.load("/studies/rivals/edit", edit, http.StatusOK, "The study is saved.")
	st := b.study("rivals")
	got := st.Saved
	if got.User != "run" || got.Cron != want.Cron || got.TimeZone != want.TimeZone ||
		!proto.Equal(got.NextAt, want.NextAt) ||
		len(got.Study.Subjects) != 2 || got.Study.Watch != "New plans" || got.Study.Us != "Bolt" || len(st.Runs) > 0 {
		t.Errorf("after the edit the study is %v", st)
	}
	b.load("/studies/rivals/edit", with(form, "goal", "From an older form"), http.StatusBadRequest, "edited elsewhere")
	b.signIn(service.Read)
	b.load("/studies/rivals/edit", nil, http.StatusForbidden, "owner or an admin")
}

func TestARunByHandIsItsStudysLastRun(t *testing.T) {
	b := newBrowser(t, node.Config{})
	b.save("rivals")
	b.save("twin")
	b.signIn(service.Run)
	first := b.runNow("rivals")
	b.setPrice("$18")
	b.runNow("twin")
	second := b.runNow("rivals")
	if first.Since != "" || second.Since != first.Id {
		t.Errorf("the runs are compared with %q and %q", first.Since, second.Since)
	}
	if strings.Contains(b.says("/studies", `href="/runs/`+second.Id, "1 change"), "None yet") {
		t.Error("the list knows no last run")
	}
	for _, path := range []string{"", "/changes", "/history?subject=acme"} {
		b.says("/studies/rivals"+path, "$15 a seat", "$18 a seat")
	}
	b.says("/studies/rivals/history", "Acme")
	b.says("/studies/rivals/runs", first.Id, second.Id, "First results")
	b.says("/runs/"+first.Id+"/cell?subject=ACME&aspect=Price+of+the+Team+plan%3F", "$15 a seat",
		"over the runs of rivals")
	b.says("/runs/"+first.Id+"/again", `action="/studies/rivals/run"`)
	b.load("/studies/rivals/history?subject=Bolt", nil, http.StatusNotFound, "has results for that")
	b.load("/studies/absent", nil, http.StatusNotFound, "no saved study")
}

func TestAStudyThatIsSavedFromARunIsComparedWithIt(t *testing.T) {
	b := newBrowser(t, node.Config{})
	b.Submit("trial")
	b.Await("trial")
	b.signIn(service.Admin)
	form := formOf(b.says("/runs/trial/again"), `action="/new/save"`)
	b.load("/new/save", with(form, "saved", "rivals"), http.StatusOK, "$15 a seat")
	// A webhook and a schedule start a run in the same way.
	res, err := b.ClientOf(service.Caller{Name: "hook", Role: service.Webhook}).ReceiveWebhook(t.Context(),
		&forayv1.ReceiveWebhookRequest{
			WebhookId: "1", Action: &forayv1.ReceiveWebhookRequest_StartStudy{StartStudy: "rivals"},
		})
	b.must(err)
	if since := b.Run(res.RunId).Since; since != "trial" {
		t.Errorf("the first run is compared with %q", since)
	}
}

func TestSavingUnderATakenNameAsksFirst(t *testing.T) {
	b := newBrowser(t, node.Config{HostedOnly: true})
	b.save("rivals")
	review := b.load("/new", with(b.signIn(service.Admin), "goal", "Another matter"), http.StatusOK, "")
	form := with(formOf(review, `action="/new/save"`), "saved", "rivals")
	for _, consent := range []string{"", "another-name"} {
		b.load("/new/save", with(form, "replace", consent), http.StatusConflict, "already a study named rivals")
	}
	if goal := b.study("rivals").Saved.Study.Goal; goal != "" {
		t.Fatalf("the study was replaced by %q", goal)
	}
	b.load("/new/save", with(form, "replace", "rivals"), http.StatusOK, "Another matter")
}

func TestAChosenTimeIsSaidInWordsWithItsNextThree(t *testing.T) {
	b := newBrowser(t, node.Config{HostedOnly: true})
	b.signIn(service.Run)
	page := b.says("/when?repeat=weekly&weekday=Monday&clock=08:00&zone=Asia/Tokyo", "Mondays at 08:00, Asia/Tokyo")
	if times := regexp.MustCompile(`<li>Mon [^<]*, 08:00</li>`).FindAllString(page, -1); len(times) != 3 {
		t.Errorf("the next times are %q", times)
	}
	for query, want := range map[string]string{
		"repeat=weekly&clock=08:00":             "Choose at least one day",
		"repeat=daily&clock=soon":               "Give a time of day",
		"repeat=daily&clock=08:00&zone=Nowhere": "not a time zone",
		"repeat=cron&cron=0+x+*+*+*":            "hour",
		"repeat=cron&cron=0+0+30+2+*":           "no time in the next five years",
	} {
		if page := b.says("/when?"+query, want); strings.Contains(page, "strconv") {
			t.Errorf("%s gives %s", query, page)
		}
	}
}

func TestTheListHasEachStudysSizeAndButtons(t *testing.T) {
	b := newBrowser(t, node.Config{HostedOnly: true})
	b.save("rivals")
	form := b.signIn(service.Run)
	b.says("/studies", "1 subject × 1 question", "Mondays at 08:00, Europe/Berlin", ">Run now<", ">Edit<", ">Pause<")
	b.load("/studies/rivals/pause", form, http.StatusOK, ">Resume<")
	if saved := b.study("rivals").Saved; !saved.Paused || saved.NextAt != nil {
		t.Errorf("after the pause the study is %v", saved)
	}
	b.load("/studies/rivals/resume", form, http.StatusOK, ">Pause<")
	form = b.signIn(service.Read)
	if strings.Contains(b.says("/studies", "rivals"), "Run now") {
		t.Error("a reader is offered to run the study")
	}
	for _, action := range []string{"run", "pause", "delete"} {
		b.load("/studies/rivals/"+action, form, http.StatusForbidden, "may only read")
	}
}
