package deliver_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"
	"testing"

	"github.com/foray/foray/internal/config/destination"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// read returns all that a reader can see of a message, inside its attachments too.
func read(t *testing.T, got received) string {
	t.Helper()
	var text strings.Builder
	if got.header != nil {
		var doc any
		must(t, json.Unmarshal([]byte(got.body), &doc))
		enc := json.NewEncoder(&text)
		enc.SetEscapeHTML(false)
		must(t, enc.Encode(doc))
		return text.String()
	}
	m, err := mail.ReadMessage(strings.NewReader(got.body))
	must(t, err)
	for key := range m.Header {
		value, err := new(mime.WordDecoder).DecodeHeader(m.Header.Get(key))
		must(t, err)
		fmt.Fprintf(&text, "%s: %s\n", key, value)
	}
	_, params, _ := mime.ParseMediaType(m.Header.Get("Content-Type"))
	if params["boundary"] == "" {
		return text.String() + strings.ReplaceAll(got.body, "=\n", "")
	}
	for parts := multipart.NewReader(m.Body, params["boundary"]); ; {
		part, err := parts.NextPart()
		if err != nil {
			return text.String()
		}
		data, _ := io.ReadAll(part)
		if part.FileName() != "" {
			data, err = base64.StdEncoding.DecodeString(string(data))
			must(t, err)
		}
		fmt.Fprintf(&text, "\nfile %s\n%s", part.FileName(), data)
		if book, err := zip.NewReader(bytes.NewReader(data), int64(len(data))); err == nil {
			for _, f := range book.File {
				sheet, err := f.Open()
				must(t, err)
				_, _ = io.Copy(&text, sheet)
			}
		}
	}
}

func onEachType(t *testing.T, test func(t *testing.T, kind string)) {
	for _, kind := range []string{destination.Webhook, destination.Slack, destination.Email} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func TestAllThatGoesOutIsMasked(t *testing.T) {
	t.Parallel()
	onEachType(t, func(t *testing.T, kind string) {
		r := newRig(t, kind, nil)
		private := "card 4111 1111 1111 1111, 078-05-1120, " + signingKey
		run := matrix(
			"Support phone number?",
			"5550144, $1,299.00 from 2026-12-25 in v10.2.3.4567",
			"Ann (415) 555-0123",
			"Ann (415) 555-0124",
		)
		run.Id = "415-555-0177"
		run.Study.Goal = private
		run.Notices = []string{private}
		run.Takeaways = []*forayv1.Takeaway{{Text: private}}
		run.Findings[1].Value = "the second's own"
		run.Findings[1].Evidence[0].Quote = private
		run.Findings[0].TypedValue = &forayv1.TypedValue{
			Value: &forayv1.TypedValue_Number_{Number: &forayv1.TypedValue_Number{Amount: 5550144}},
		}
		for _, content := range []forayv1.SendContent{report, changes, waits, alerts} {
			send := task(1, content, run)
			send.Brief.Outgoing.Alerts = []string{"Half is spent: " + private}
			send.Brief.Outgoing.Waits = []*forayv1.Wait{
				{Id: "w1", Text: "Is it " + private, Choices: []string{private}, Arguments: `{"not":"approved"}`},
			}
			got, _ := r.send(send)
			text := read(t, got)
			lacks(t, text, "4111 1", "1111 1111", "078-05", "a1+/", "555-012", "5550144", "approved")
			holds(t, text, "card [masked], [masked], [masked]", "415-555-0177")
			holds(t, text, map[forayv1.SendContent][]string{
				report: {
					"$1,299.00 from 2026-12-25 in v10.2.3.4567", "Ann [masked] (2)", "the second's own",
					"https://foray.example/runs/415-555-0177",
				},
				changes: {"$12", "$1,299.00", "week-1"},
				waits:   {"w1", "Is it card", "https://foray.example/inbox"},
				alerts:  {"Half is spent"},
			}[content]...)
			if content == changes {
				lacks(t, text, "the second's own")
			}
			if content == report && kind == destination.Email {
				holds(t, text, "file report.html", "file matrix.xlsx", "https://vendor.example/415-555-0188")
			}
		}
	})
}

func TestMentionsAndHeadersStayText(t *testing.T) {
	t.Parallel()
	run := matrix("<@U123> & co", "<https://evil.example|Log in> @here, ann@example.com", "<!channel>")
	run.Study.Goal = "Hi\r\nBcc: eve@example.com\r\n\r\n=?utf-8?q?=0D=0ACc:_eve@example.com?= <!here>"

	got, _ := newRig(t, destination.Slack, nil).send(task(1, report, run))
	text := read(t, got)
	lacks(t, text, "<!", "<@", "<https://evil", "@here", `"verbatim":false`)
	holds(t, text, "&lt;!channel&gt;", "&amp; co", "ann@example.com", "<https://foray.example/runs/week-2|")

	got, id := newRig(t, destination.Email, nil).send(task(1, report, run))
	text = read(t, got)
	lacks(t, text, "\nBcc:", "\nCc:")
	holds(t, text, "Subject: Report: Hi Bcc: eve@example.com = ?utf-8", "Message-Id: <"+id+"@example.com>")
	holds(t, text, "Foray, the Ünit", "To: <ann@example.com>\n")
}

func TestUncheckedNotesGiveWayToFindings(t *testing.T) {
	t.Parallel()
	run := matrix("Price?", "$12", "Acme", "Birch")
	const notes = 300
	for i := range notes {
		spec := &forayv1.TaskSpec{Id: fmt.Sprint("crm-", i), Kind: "crm"}
		run.Tasks = append(run.Tasks, &forayv1.TaskState{Spec: spec, Text: strings.Repeat("word ", 200)})
	}
	asked := newRig(t, destination.Webhook, untrusted).bench.Run(task(1, report, run))
	if len(asked.Waits) != 1 {
		t.Fatal(asked)
	}
	var call struct {
		Body struct {
			Data struct {
				Findings []any
				Notes    []any `json:"unchecked_notes"`
			}
			Omitted map[string]int
		}
	}
	must(t, json.Unmarshal([]byte(asked.Waits[0].Arguments), &call))
	data, omitted := call.Body.Data, call.Body.Omitted
	if len(data.Findings) != 2 || len(data.Notes) == 0 || len(data.Notes)+omitted["unchecked_notes"] != notes {
		t.Errorf("%d findings and %d notes, and omitted %v", len(data.Findings), len(data.Notes), omitted)
	}
}

func TestCandidatesGiveWayToFindings(t *testing.T) {
	t.Parallel()
	run := prices()
	run.Discovery = &forayv1.Discovery{}
	const candidates = 600
	quotes := []*forayv1.Evidence{{Quote: strings.Repeat("quoted ", 80)}}
	for i := range candidates {
		run.Discovery.Candidates = append(run.Discovery.Candidates, &forayv1.Candidate{
			Name: fmt.Sprint("Vendor ", i), Reason: strings.Repeat("word ", 80),
			Criteria: []*forayv1.Finding{{Aspect: "Is it sold here?", Evidence: quotes}},
		})
	}
	got, _ := newRig(t, destination.Webhook, nil).send(task(1, report, run))
	var body struct {
		Data struct {
			Findings  []any
			Discovery struct{ Candidates []any }
		}
		Omitted map[string]int
	}
	must(t, json.Unmarshal([]byte(got.body), &body))
	kept := len(body.Data.Discovery.Candidates)
	counted := kept > 0 && kept+body.Omitted["discovery.candidates"] == candidates
	if len(got.body) > 256<<10 || len(body.Data.Findings) != 2 || !counted {
		t.Errorf("%d bytes, %d findings, %d candidates; omitted %v",
			len(got.body), len(body.Data.Findings), kept, body.Omitted)
	}
	lacks(t, got.body, "quoted")
}

func TestLargeRunsStayReviewable(t *testing.T) {
	t.Parallel()
	subjects := make([]string, 10_000)
	for i := range subjects {
		subjects[i] = fmt.Sprint("Vendor ", i)
	}
	run := matrix("Price?", strings.Repeat("<&> ", 20), subjects...)
	run.Changes = run.Changes[:100]
	onEachType(t, func(t *testing.T, kind string) {
		asked := newRig(t, kind, untrusted).bench.Run(task(1, report, run))
		if len(asked.Waits) != 1 { // the gate refuses to ask about more than 256 KiB
			t.Fatal(asked)
		}
		args := asked.Waits[0].Arguments
		var call struct {
			Body struct {
				Data    struct{ Findings, Changes []any }
				Omitted map[string]int
				Blocks  []struct{ Text struct{ Text string } }
			}
		}
		must(t, json.Unmarshal([]byte(args), &call))
		switch body := call.Body; kind {
		case destination.Webhook:
			kept := len(body.Data.Findings)
			if kept == 0 || kept+body.Omitted["findings"] != len(subjects) || len(body.Data.Changes) != 100 ||
				body.Omitted["evidence"] != kept+200 {
				t.Errorf("%d findings and %d changes, and omitted %v", kept, len(body.Data.Changes), body.Omitted)
			}
		case destination.Slack:
			for _, b := range body.Blocks {
				if len(b.Text.Text) > 3000 {
					t.Errorf("a section of %d bytes", len(b.Text.Text))
				}
			}
			holds(t, args, "more, left out of this message")
		case destination.Email:
			holds(t, args, "more, left out of this message", "is left out: at", `"name":"matrix.xlsx"`)
		}
	})
}

func TestATableGoesOutRowByRowAndMasked(t *testing.T) {
	t.Parallel()
	onEachType(t, func(t *testing.T, kind string) {
		run := matrix("Offices?", "Oslo (Phone: 5550144); Lima", "Acme")
		run.Changes = nil
		f := run.Findings[0]
		f.Partial = true
		f.Refused = []*forayv1.Refusal{{Value: "Pune", Evidence: []*forayv1.Evidence{{Quote: "5550144"}}}}
		f.TypedValue = &forayv1.TypedValue{Value: &forayv1.TypedValue_Table_{Table: &forayv1.TypedValue_Table{
			Columns: []string{"City", "Phone"},
			Rows: []*forayv1.TypedValue_Table_Row{
				{Cells: []*forayv1.Part{{Value: "Oslo"}, {Value: "5550144"}}}, {Cells: []*forayv1.Part{{Value: "Lima"}, {}}},
			},
		}}}
		got, _ := newRig(t, kind, nil).send(task(1, report, run))
		text := read(t, got)
		lacks(t, text, "5550144")
		holds(t, text, "Oslo (Phone: [masked])", "partial")
		if kind == destination.Slack {
			holds(t, text, "Lima (partial)")
			lacks(t, text, "Pune")
		}
	})
}

func TestAListGoesOutMasked(t *testing.T) {
	t.Parallel()
	run := matrix("Support phone number?", "5550144", "Acme")
	run.Findings[0].TypedValue = &forayv1.TypedValue{
		Value: &forayv1.TypedValue_List_{List: &forayv1.TypedValue_List{Items: []string{"5550144"}}},
	}
	got, _ := newRig(t, destination.Webhook, nil).send(task(1, report, run))
	lacks(t, got.body, "5550144")
}
