package render

import (
	"encoding/json"
	"time"

	"github.com/foray/foray/internal/domain/enum"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// JSONWait is an open wait as result.json has it.
type JSONWait struct {
	ID         string          `json:"id"`
	RunID      string          `json:"run_id"`
	Kind       string          `json:"kind"`
	TaskID     string          `json:"task_id,omitempty"`
	Subject    string          `json:"subject,omitempty"`
	Text       string          `json:"text"`
	ActionID   string          `json:"action_id,omitempty"`
	Tool       string          `json:"tool,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Choices    []string        `json:"choices,omitempty"`
	Default    string          `json:"default,omitempty"`
	OpenedAt   time.Time       `json:"opened_at"`
	ExpiresAt  time.Time       `json:"expires_at,omitzero"`
	OnExpiry   string          `json:"on_expiry,omitempty"`
	AskedAgain string          `json:"asked_again,omitempty"`
}

// JSONWaits converts open waits.
func JSONWaits(waits []*forayv1.Wait) []JSONWait {
	return each(waits, func(w *forayv1.Wait) JSONWait {
		out := JSONWait{
			ID: w.Id, RunID: w.RunId, Kind: enum.Word(w.Kind), TaskID: w.TaskId, Subject: w.Subject, Text: w.Text,
			ActionID: w.ActionId, Tool: w.Tool, Arguments: json.RawMessage(w.Arguments),
			Choices: w.Choices, Default: w.DefaultAnswer, OpenedAt: w.OpenedAt.AsTime(), AskedAgain: w.AskedAgain,
		}
		if w.Arguments != "" && !json.Valid(out.Arguments) {
			out.Arguments, _ = json.Marshal(w.Arguments) // a string always encodes
		}
		if w.ExpiresAt != nil {
			out.ExpiresAt = w.ExpiresAt.AsTime()
			out.OnExpiry = enum.Word(w.OnExpiry)
		}
		return out
	})
}

type jsonDelivery struct {
	To       string `json:"to"`
	Send     string `json:"send"`
	Status   string `json:"status"`
	ActionID string `json:"action_id,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

func deliveries(run *forayv1.Run) []jsonDelivery {
	return each(run.GetReceipts(), func(r *forayv1.Receipt) jsonDelivery {
		return jsonDelivery{
			To: r.Send.GetDestination(), Send: enum.Word(r.Send.GetContent()),
			Status: enum.Word(r.Status), ActionID: r.ActionId, Reason: r.Reason,
		}
	})
}

// jsonNote is what a task said besides its findings. Nothing has checked it.
type jsonNote struct {
	TaskID  string `json:"task_id"`
	Kind    string `json:"kind"`
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text"`
}

func notes(run *forayv1.Run) (all []jsonNote) {
	for _, t := range run.GetTasks() {
		if t.Text != "" {
			all = append(all, jsonNote{t.Spec.Id, t.Spec.Kind, t.Spec.Subject, t.Text})
		}
	}
	return all
}
