package slack

import (
	"context"
	"errors"
	"strings"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// press is the payload of an interaction: a button, or Enter in a field.
type press struct {
	Type        string `json:"type"`
	TriggerID   string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`
	Team        struct{ ID string }
	Enterprise  struct{ ID string }
	User        struct {
		ID     string `json:"id"`
		TeamID string `json:"team_id"`
	}
	Message struct {
		Text   string
		Blocks []map[string]any
	}
	// State holds what is typed in the message's fields, by block and action.
	State struct {
		Values map[string]map[string]struct{ Value string }
	}
	Actions []struct {
		ActionID string `json:"action_id"`
		BlockID  string `json:"block_id"`
		Value    string `json:"value"`
	}
}

// workspace is the app's. An app that a whole organisation has installed is told only the user's.
func (p press) workspace() string {
	if p.Team.ID == "" {
		return p.User.TeamID
	}
	return p.Team.ID
}

func (h Handler) press(ctx context.Context, req request, p press) *response {
	if p.Type != "block_actions" || len(p.Actions) != 1 {
		return nil
	}
	action := p.Actions[0]
	wait, ours := blockkit.WaitOf(action.BlockID)
	answer := &forayv1.AnswerWaitRequest{RunId: wait.RunID, WaitId: wait.ID, IdempotencyKey: req.key}
	switch {
	case !ours:
		return nil
	case action.ActionID == blockkit.Approve:
		answer.Verdict = forayv1.Verdict_VERDICT_APPROVED
	case action.ActionID == blockkit.Reject:
		answer.Verdict = forayv1.Verdict_VERDICT_REJECTED
		// A reason counts whether Enter follows it or the button.
		answer.Text = action.Value
		if answer.Text == "" {
			answer.Text = p.State.Values[wait.BlockID(blockkit.Field)][blockkit.Reject].Value
		}
	case strings.HasPrefix(action.ActionID, blockkit.Answer):
		answer.Verdict = forayv1.Verdict_VERDICT_ANSWERED
		answer.Text = action.Value
	default:
		return nil
	}
	said := display.Join(": ", enum.Word(answer.Verdict), display.Clip(answer.Text, 300))
	in := &forayv1.Inbound{RunId: wait.RunID, WaitId: wait.ID, Detail: said}
	return h.once(ctx, req, in, func(ctx context.Context) (string, error) {
		part, err := h.API.GetRunPart(ctx, &forayv1.GetRunPartRequest{RunId: wait.RunID})
		if err != nil {
			return "", err
		}
		if part.Run.Key != wait.RunKey {
			return "", connect.NewError(connect.CodeNotFound, errors.New("this message is about a run that has been deleted"))
		}
		_, err = h.API.AnswerWait(ctx, answer)
		return wait.RunID, err
	}, func(string) *response { return p.settled(wait, blockkit.Escape(in.User+" "+said)) })
}

// settled returns the message with an outcome in the place of one wait's buttons and field.
func (p press) settled(wait blockkit.Wait, outcome string) *response {
	res := &response{Replace: true, Text: p.Message.Text}
	replaced := false
	for _, block := range p.Message.Blocks {
		id, _ := block["block_id"].(string)
		if of, _ := blockkit.WaitOf(id); of != wait {
			res.Blocks = append(res.Blocks, block)
		} else if !replaced {
			res.Blocks = append(res.Blocks, blockkit.Section(outcome))
			replaced = true
		}
	}
	if !replaced {
		return private(outcome)
	}
	return res
}
