package deliver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// maxDataBytes keeps a call within the 256 KiB that a person may be asked to review.
const maxDataBytes = 240 << 10

// maxUncheckedPages is how many pages that were not compared stay in data that must be cut.
const maxUncheckedPages = 20

type webhookCall struct {
	To   string `json:"to"`
	Body event  `json:"body"`
}

// event is the body of a webhook.
type event struct {
	Type      string `json:"type"`
	Timestamp string `json:"timestamp"`
	URL       string `json:"url,omitempty"`
	Data      object `json:"data"`
	// Omitted counts, by key, what Data lacks for want of room.
	Omitted map[string]int `json:"omitted,omitempty"`
}

type object = map[string]any

func webhook(d *destination.Destination) channel {
	to := "the webhook at " + hostOf(d.URL)
	return channel{
		to: to,
		draft: func(_ context.Context, m *message) (any, error) {
			e, err := m.event()
			return webhookCall{to, e}, err
		},
		send: sendTool(d, func(ctx context.Context, call webhookCall) (sent, error) {
			body, _ := json.Marshal(call.Body) // it was decoded from JSON
			id := workers.ActionID(ctx)
			return sent{ActionID: id}, postSigned(ctx, d, id, body)
		}),
	}
}

func postSigned(ctx context.Context, d *destination.Destination, id string, body []byte) error {
	signer, err := standardwebhooks.NewWebhook(d.Secret)
	if err != nil {
		return refused("the signing key of %s is not valid", d.Name)
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return post(ctx, d.URL, header, body, func(cause error) error {
		return transient("%v; if it arrived all the same, its webhook-id is %s", cause, id)
	})
}

func (m *message) event() (event, error) {
	run := m.run
	e := event{
		Type: "run." + enum.Word(m.content()), Timestamp: time.Now().UTC().Format(time.RFC3339), URL: m.link(),
		Data: object{"run_id": run.Id, "goal": run.Study.GetGoal(), "status": render.Status(run.Status)},
	}
	var doc bytes.Buffer
	var err error
	switch m.content() {
	case waits:
		list := []any{}
		for _, w := range m.out.Waits {
			list = append(list, waitObject(w))
		}
		err = json.NewEncoder(&doc).Encode(object{"waits": list})
	case alerts:
		err = json.NewEncoder(&doc).Encode(object{"alerts": m.out.Alerts})
	case changes, digestContent:
		e.Data["since"] = run.Since
		e.Data["summary"] = changeSummary(run)
		e.Data["checked"], e.Data["unchecked"] = checkedCells(run)
		err = render.ChangesJSON(&doc, run)
	default:
		err = render.JSON(&doc, run)
	}
	if err == nil {
		err = json.Unmarshal(doc.Bytes(), &e.Data)
	}
	e.fit()
	return e, err
}

// checkedCells counts the cells that were checked, and lists the others.
func checkedCells(run *forayv1.Run) (checked int, unchecked []any) {
	unchecked = []any{}
	for _, f := range uncheckedFindings(run) {
		unchecked = append(unchecked, object{
			"subject": f.Subject, "aspect": f.Aspect, "status": enum.Word(f.Status), "stale": f.Stale,
			"reason": cmp.Or(f.Uncompared, f.Reason),
		})
	}
	return len(run.Findings) - len(unchecked), unchecked
}

// waitObject leaves out a call's arguments, as waitLine does.
func waitObject(w *forayv1.Wait) object {
	o := object{
		"id": w.Id, "kind": enum.Word(w.Kind), "text": w.Text, "subject": w.Subject, "tool": w.Tool,
		"choices": append([]string{}, w.Choices...), "default": w.DefaultAnswer,
	}
	if w.ExpiresAt != nil {
		o["expires_at"] = w.ExpiresAt.AsTime().Format(time.RFC3339)
	}
	return o
}

// fit cuts Data to maxDataBytes. Quotes are dropped first, to leave room for
// values. Then each list, in order of importance, keeps as many items as fit.
func (e *event) fit() {
	if size(e.Data) <= maxDataBytes {
		return
	}
	e.Omitted = map[string]int{}
	if sites, ok := e.Data["sites"].(object); ok {
		e.Omitted["sites"] = len(sites)
		delete(e.Data, "sites")
	}
	if _, ok := e.Data["brief"].(object); ok { // its opening stays, as the takeaways
		e.Omitted["brief"] = 1
		e.Data["brief"] = nil
	}
	if check, ok := e.Data["page_check"].(object); ok {
		list, _ := check["unchecked"].([]any)
		if omitted := len(list) - maxUncheckedPages; omitted > 0 {
			check["unchecked"] = list[:maxUncheckedPages]
			e.Omitted["page_check.unchecked"] = omitted
		}
	}
	lists := e.takeLists()
	room := maxDataBytes - size(e.Data)
	for _, list := range lists {
		for i, item := range list.items {
			quotes := dropQuotes(item)
			need := size(item) + 1
			if need > room {
				e.Omitted[list.path] = len(list.items) - i
				break
			}
			room -= need
			list.holder[list.key] = list.items[:i+1]
			if quotes > 0 {
				e.Omitted["evidence"] += quotes
			}
		}
	}
}

// cutLists are the paths in Data of the lists that may be cut, the most important first.
var cutLists = []string{
	"waits", "alerts", "takeaways", "changes", "page_changes", "unchecked", "findings", "gaps", "unread", "notices",
	"discovery.candidates", "unchecked_notes", "dropped_sentences",
}

// takenList is a list that was at holder[key].
type takenList struct {
	path, key string
	holder    object
	items     []any
}

// takeLists empties those of cutLists that Data has, and returns them.
func (e *event) takeLists() (lists []takenList) {
	for _, path := range cutLists {
		list := takenList{path: path, key: path, holder: e.Data}
		if outer, key, nested := strings.Cut(path, "."); nested {
			list.holder, _ = e.Data[outer].(object)
			list.key = key
		}
		if items, ok := list.holder[list.key].([]any); ok {
			list.items = items
			list.holder[list.key] = []any{}
			lists = append(lists, list)
		}
	}
	return lists
}

// dropQuotes empties an item's lists of evidence, and returns how many quotes they held.
func dropQuotes(item any) (quotes int) {
	fields, _ := item.(object)
	for _, name := range []string{"evidence", "before_evidence", "after_evidence"} {
		if list, ok := fields[name].([]any); ok {
			quotes += len(list)
			fields[name] = []any{}
		}
	}
	for _, name := range []string{"refused", "criteria"} {
		list, _ := fields[name].([]any)
		for _, inner := range list {
			quotes += dropQuotes(inner)
		}
	}
	return quotes
}

func size(v any) int {
	encoded, _ := json.Marshal(v) // it was decoded from JSON
	return len(encoded)
}
