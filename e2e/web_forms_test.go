//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

func TestThePageStartsStudiesAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	d, vendors := newDesk(t), newMarket(t, 2)
	d.write("shared/plans.md", "The Team plan has a cost of $3.")
	s := newPageServer(d, pageTokens, "--root", "shared")
	ann, price := s.as("ann"), topics[0].question
	ann.get("/").says("No runs yet")

	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	wide, err := encoder.String("Firma\tWebseite\tUmsatz\r\nMüller & Söhne\t" + vendors[0].url + "\t7\r\n")
	must(t, err)
	review := ann.post("/new", "file", wide, "list", "Ignored", "question", price, "type", "3", "detail", "", "cost",
		"1.5").is(200).
		says("Müller & Söhne", `vendors.csv: ignored the columns "Umsatz"`, "Cap: $1.50").lacks("Ignored")
	d.write("study.yaml", ann.post("/new/download", "study", review.field("study")).is(200).body)
	d.run(0, "run", "-f", "study.yaml", "--dry-run", "--allow-private").says("Müller & Söhne", "$1.50")
	ann.post("/new/edit", "study", review.field("study")).says("Müller & Söhne,"+vendors[0].url, `value="`+price,
		`value="3" selected`, `value="1.5"`)

	wantFormRefusals(ann, d)

	review = ann.post("/new", "list", "Acme, "+vendors[0].url, "question", price, "review", "plan").is(200)
	start := []string{"study", review.field("study"), "id", review.field("id")}
	run := ann.post("/new/start", start...).leads()
	if again := ann.post("/new/start", start...).leads(); again != run+"?done=existed" {
		t.Errorf("a second click leads to %s, and the first to %s", again, run)
	}
	from := ann.awaitPage(run, "Go ahead").find(`data-from="([^"]+)"`)
	ann.get(run + "/waits/w1").says("Acme," + vendors[0].url)
	ann.post(run+"/waits/w1", "list", "Name,Folder\nAcme,/etc", "question", price).is(400).says("outside those")
	ann.post(run+"/waits/w1", "list", "Acme, "+vendors[0].url+"\nBirch, "+vendors[1].url, "question", price).leads()
	ann.awaitPage(run, "ann edited the plan")
	ann.post(run+"/answer", "wait", "w2", "verdict", "approve").leads()
	reloaded := false
	ann.events(strings.TrimPrefix(run, "/runs/"), from, func(e pageEvent) bool { reloaded = e.Reload; return true })
	if !reloaded {
		t.Error("a page with the old rows was not told to load again")
	}
	ann.awaitPage(run, "Complete").says("The Team plan of Birch", "Edited")
	s.as("ops").post(run+"/answer", "wait", "w2", "verdict", "reject").is(409).says("already approved by ann")

	vendors[0].edit("$12", "$19")
	review = ann.get(run + "/again").is(200)
	ann.post("/new/start", "study", review.field("study"), "name", "second", "since", review.field("since")).leads()
	ann.awaitPage("/inbox", "Go ahead")
	ann.post("/runs/second/answer", "wait", "w1", "verdict", "approve", "back", "/inbox").leads()
	ann.awaitPage("/runs/second", "Complete").says("Changes 1", "Changed")
	cell := ann.awaitPage("/runs/second/cells/1", "this run").says("Before, in", "$12 per seat", "<mark>",
		"$19 per seat", "History")
	hash := ann.get(cell.find(`href="([^"#]+)#quote"`)).is(200).find(`<code>([0-9a-f]{64})`)
	// A stored page is given only through a run that cites it.
	s.call("vic", "GetStoredPage", fmt.Sprintf(`{"run_id": "second", "sha256": %q}`, hash))
	ann.send("POST", "/foray.v1.ForayService/GetStoredPage",
		strings.NewReader(fmt.Sprintf(`{"run_id": %q, "sha256": %q}`, run[len("/runs/"):], hash)),
		"Content-Type", "application/json", "Authorization", "Bearer ann").is(404).says("cites no page")
	for _, path := range []string{
		"/runs/second/cells/3", "/runs/second/cells/x", "/runs/second/cells/1/9", "/runs/second/tasks/x",
		"/runs/second/tasks/report/steps/9", "/runs/x", "/x",
	} {
		ann.get(path).is(404)
	}

	ann.get("/runs?q=BIRCH+second").says(`href="/runs/second"`).lacks(`href="` + run)
	ann.get("/runs?status=failed").says("No run matches")
	ann.get("/runs?before=second").says(`href="`+run, "Newest").lacks(`href="/runs/second"`)
	ann.get("/fleet").says("summarize", "1 alive")
	ann.get("/cost").says("By day", "second")

	wantStudySavedAndDeleted(s, ann, review)
}

func wantStudySavedAndDeleted(s *pageServer, ann *visitor, review served) {
	ann.post("/new/save", "study", review.field("study"), "saved", "weekly", "cron", "now and then").is(400)
	ann.post("/new/save", "study", review.field("study"), "saved", "weekly", "cron", "0 7 * * MON", "zone",
		"Europe/Lisbon").leads()
	ann.get(ann.get("/schedules").leads()).says("weekly", "Mondays at 07:00, Europe/Lisbon", "Delete")
	ann.get(ann.get("/schedules/weekly").leads()).says("Birch", "No results yet", "Run now")
	s.as("bo").get("/studies").lacks("Delete", "Run now")
	ann.get(ann.post("/studies/weekly/delete").leads()).says("No study is saved")
}

func wantFormRefusals(ann *visitor, d desk) {
	ann.post("/new", "goal", "My own words", "list", "Acme", "cost", "lots").is(400).says(`"lots" is not an amount`,
		"My own words", ">Acme</textarea>")
	ann.post("/new", "list", "Acme").is(400).says("Goal: Give a goal, or at least one question.")
	ann.post("/new", "file", "%PDF-1.7", "goal", "g").is(400).says("vendors.csv: this is not a plain text file")
	ann.post("/new", "file", strings.Repeat("Acme\n", 17<<20/5), "goal", "g").is(400).says("larger than 16 MiB")
	ann.post("/new", "list", "Acme", "goal", "g").is(200).says("There is no source to read.")
	// No answer tells what the server has outside its roots, nor where its home or its working folder is.
	for _, folder := range []string{"./shared", "~/shared", "../x"} {
		ann.post("/new", "list", "Name,Folder\nAcme,"+folder, "goal", "g").is(400).says("absolute path").lacks(d.dir)
	}
	for _, folder := range []string{filepath.Dir(d.dir), "/no/such/folder", d.dir + "/shared/.."} {
		ann.post("/new", "file", "Name,Folder\nAcme,"+folder, "goal", "g").is(400).
			says("outside those that this deployment may read")
		ann.post("/new", "sources", folder, "goal", "g").is(400).says("outside those that this deployment may read")
	}
}

func TestThePageAnswersAndSteersARun(t *testing.T) {
	t.Parallel()
	doubts := func(r llmtest.Request) bool {
		return strings.Contains(r.Text(), "Goal: Mercury") && strings.Contains(r.Text(), "Kinds of worker") &&
			!strings.Contains(r.Text(), "The analyst answered")
	}
	question := llmtest.Response{Text: `{"subjects": [], "aspects": [], "tasks": [], "question": "Which ` +
		`<b>Mercury</b>?", "readings": ["the bank", "the planet"]}`}
	m, vendors := newModel(t, when(doubts, always(question), demomodel.Reader())), newMarket(t, 2)
	s := newPageServer(newDesk(t), pageTokens, m.flags())
	ann := s.as("ann")

	s.call("ann", "SubmitRun", fmt.Sprintf(`{"run_id": "q", "study": {"goal": "Mercury: what does the Team plan cost?", `+
		`"sources": [%q], "review": {"plan": true}}}`, vendors[0].url))
	ann.awaitPage("/inbox", "Which <b>Mercury</b>?").says("the bank default", "the planet", "Expires",
		"taken to be the bank").lacks("<b>Mercury")
	ann.post("/runs/q/answer", "wait", "w1", "verdict", "answer", "text", "the planet").leads()
	ann.awaitPage("/runs/q", "Go ahead").says("the planet")
	ann.get("/runs/q/waits/w2").says(`name="keep" value="search"`)
	ann.post("/runs/q/waits/w2", "question", topics[1].question).leads()
	ann.awaitPage("/runs/q", "ann edited the plan")
	ann.post("/runs/q/answer", "wait", "w3", "verdict", "approve").leads()
	ann.awaitPage("/runs/q", "Complete").says(topics[1].question, "hosted in Lisbon")
	ann.get("/runs/q/cells/1").says("<mark>").lacks("Pin a value")

	s.call("ann", "SubmitRun",
		vendors.studyJSON("c", 1, map[string]any{"review": map[string]any{"tools": []string{"fetch"}}}))
	ann.awaitPage("/runs/c", "Approve the 2 reviews above").says(`"url": "` + vendors[1].url)
	ann.get(ann.post("/runs/c/steer", "text", "Only in Europe").leads()).says("Only in Europe", "Added to the goal.")
	ann.get(ann.post("/runs/c/pause").leads()).says("Paused", "Resume")
	ann.post("/runs/c/answer", "wait", "w1", "wait", "w2", "verdict", "reject", "text", "Not that site").leads()
	ann.get(ann.post("/runs/c/cancel").leads()).says("Cancelled", "Not that site")
	ann.get(ann.post("/runs/c/delete").leads()).says("The run is deleted.")
	ann.get("/runs/c").is(404)

	s.call("ann", "SubmitRun", vendors.studyJSON("t", 1, map[string]any{"limits": map[string]any{"tool_calls": 1}}))
	ann.awaitPage("/runs/t", "Top up and resume").says("stopped at a limit", "Out of budget")
	ann.post("/runs/t/resume", "tool_calls", "many").is(400)
	ann.post("/runs/t/resume", "tool_calls", "1,000", "time", "2h").leads()
	ann.awaitPage("/runs/t", "2 of 2").says("of 1,001", "of 3 h")
	ann.awaitPage("/runs?q=+t+&status=complete", "2 subjects") // the list has not kept its summary of the partial run

	form := ann.get("/runs/t/fork")
	list := form.find(`(?s)name="list"[^>]*>(.*?)<`)
	fields := []string{
		"name", "f", "list", list, "tool_calls", form.field("tool_calls"),
		"question", topics[0].question, "question", topics[1].question,
	}
	estimate := ann.post("/runs/t/fork", fields...).is(200).says("The estimate is for the rest")
	fields = []string{"study", estimate.field("study"), "id", estimate.field("id")}
	ann.awaitPage(ann.post("/runs/t/fork/start", fields...).leads(), "4 of 4").says("Forked from t")
	ann.get(ann.post("/runs/t/fork/start", fields...).leads()).says("had already been started")

	// What is to be approved is not cut short.
	site := vendors[0].url + "/" + strings.Repeat("long/", 130) + "site"
	brief := strings.Repeat("Look it up. ", 40) + "Then do something else."
	s.call("ann", "SubmitRun",
		fmt.Sprintf(`{"run_id": "long", "study": {"review": {"plan": true}, "subjects": [{"name": "Acme", "site": %q}],
		"aspects": [{"question": "Why?"}], "sources": ["%[1]s/source"],
		"tasks": [{"id": "look", "kind": "search", "subject": "Acme", "brief": %q}]}}`,
			site, brief))
	ann.awaitPage("/inbox", "Go ahead").says(site+"</small>", site+"/source", brief)
}

func TestThePageShowsSendsAndWhatNothingChecked(t *testing.T) {
	t.Parallel()
	d, vendors := newDesk(t), newMarket(t, 1)
	d.write("memo.yaml", "kind: memo\ndescription: Writes a memo.\nprompt: Write the memo.\n"+
		"output: {type: object, properties: {note: {type: string}}}\n")
	d.write("settings.yaml", fmt.Sprintf("destinations:\n  team: {type: webhook, url: %q, secret: whsec_%s}\n",
		vendors[0].url+"/about", strings.Repeat("A", 32)))
	m := newModel(t,
		when(asks(demomodel.Other, ""), always(llmtest.Response{Text: `{"note": "A <i>hunch</i>"}`}), demomodel.Reader()))
	s := newPageServer(d, pageTokens, m.flags(), "--kind", "memo.yaml", "--config", "settings.yaml")
	s.call("ann", "SubmitRun", vendors.studyJSON("r", 1, map[string]any{
		"tasks":   []any{map[string]string{"id": "memo", "kind": "memo", "brief": "Sum up."}},
		"deliver": []any{map[string]string{"destination": "team"}},
	}))
	ann := s.as("ann")
	ann.awaitPage("/runs/r", "The operator requires this review").
		says("The research has ended (Complete)", "1 of 1", "memo Unchecked", "hunch", "team Report Waiting").lacks("<i>")
	s.as("ops").post("/runs/r/answer", "wait", "w1", "verdict", "approve").leads()
	ann.awaitPage("/runs/r", "team Report Sent")
}
