package draft

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func of(arguments string) *Message {
	return Of(&forayv1.Wait{Send: &forayv1.Send{Destination: "d"}, Arguments: arguments})
}

func TestASlackMessageShowsWhereItsLinksLeadAndKeepsEscapedMarkupAsText(t *testing.T) {
	got := of(`{"to": "Slack", "body": {"blocks": [
		{"text": {"text": "*Findings*\n&lt;https://a.test|a&gt; &amp; <https://b.test|b>"}}]}}`)
	want := &Message{To: "Slack", Lines: []Line{
		{Text: "Findings", Heading: true}, {Text: "<https://a.test|a> & b (https://b.test)"},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("it is %+v", got)
	}
}

func TestAnEmailNamesEveryRecipientAndHidesNoCharacter(t *testing.T) {
	got := of(`{"to": ["a@x.test", "b@x.test"], "subject": "Hi\u202e", "text": ["one\u200b"]}`)
	if got.To != "a@x.test, b@x.test" || strings.ContainsAny(got.Subject+got.Lines[0].Text, "\u202e\u200b") ||
		got.Subject == "Hi" {
		t.Errorf("it is %+v", got)
	}
}

func TestWhatIsInNoKnownFormHasNoDraft(t *testing.T) {
	for _, arguments := range []string{"", "[]", `{"to": 1, "text": ["a"]}`, `{"to": "a", "body": {"other": 1}}`} {
		if got := of(arguments); got != nil {
			t.Errorf("%s gives %+v", arguments, got)
		}
	}
}

func TestAWebhooksDataShowsWhatIsStaleAndWhichPagesChanged(t *testing.T) {
	got := of(`{"to": "a hook", "body": {"data": {"status": "partial",
		"findings": [{"subject": "A", "aspect": "price", "status": "supported", "value": "$7", "stale": true}],
		"page_changes": [{"subject": "B", "url": "https://b.test", "before": "$1", "after": "$2"}]}}}`)
	for _, want := range []string{"• A · price — $7 (stale)", "• B · https://b.test — $1 → $2"} {
		if !slices.Contains(got.Lines, Line{Text: want}) {
			t.Errorf("no %q in %+v", want, got.Lines)
		}
	}
}

func TestAWebhooksFindingsAreMarkedAsInAReport(t *testing.T) {
	for fields, want := range map[string]string{
		`"status": "supported", "origin": "model"`:                          "$7",
		`"status": "supported", "origin": "derived"`:                        "$7 (derived)",
		`"status": "supported", "origin": "pinned", "source_changed": true`: "$7 (pinned, source changed)",
		`"status": "conflicting", "partial": true, "stale": true`:           "$7 (conflicting, partial, stale)",
		`"status": "out_of_budget"`:                                         "$7 (out of budget)",
		`"status": "pending"`:                                               "$7 (pending)",
	} {
		got := of(`{"to": "a hook", "body": {"data": {"findings": [{"aspect": "price", "value": "$7", ` + fields + `}]}}}`)
		if !slices.Contains(got.Lines, Line{Text: "• price — " + want}) {
			t.Errorf("no %q in %+v", want, got.Lines)
		}
	}
}
