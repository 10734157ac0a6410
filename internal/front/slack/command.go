package slack

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// listBytes keeps a list within one section.
const listBytes = 2600

// command does what follows a slash command. It takes a verb, so that a misspelt study is not researched as a goal.
func (h Handler) command(ctx context.Context, req request, name, text string) *response {
	text = strings.TrimSpace(text)
	verb, rest := text, ""
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		verb, rest = text[:i], strings.TrimSpace(text[i:])
	}
	in := &forayv1.Inbound{Detail: name + " " + text}
	verb = strings.ToLower(verb)
	switch {
	case verb == "run" && rest != "":
		return h.once(ctx, req, in, func(ctx context.Context) (string, error) {
			res, err := h.API.RunStudy(ctx, &forayv1.RunStudyRequest{Name: strings.Trim(rest, "`"), IdempotencyKey: req.key})
			return res.GetRun().GetId(), err
		}, h.started)
	case verb == "ask" && rest != "":
		study := &forayv1.Study{Goal: rest}
		if to := h.Team.Slack.ReportTo; to != "" {
			study.Deliver = []*forayv1.Send{{Destination: to}}
		}
		return h.once(ctx, req, in, func(ctx context.Context) (string, error) {
			res, err := h.API.SubmitRun(ctx, &forayv1.SubmitRunRequest{Study: study, IdempotencyKey: req.key})
			return res.GetRun().GetId(), err
		}, h.started)
	case verb == "studies":
		return h.studies(ctx, req)
	}
	return private(fmt.Sprintf("`%[1]s run NAME` starts a saved study.\n`%[1]s ask GOAL` researches a goal.\n"+
		"`%[1]s studies` lists the saved studies.", blockkit.Escape(display.Clip(name, 40))))
}

func (h Handler) started(runID string) *response {
	if h.PublicURL == "" {
		return private(fmt.Sprintf("Started. To follow it: `foray status %s`", runID))
	}
	return private("Started " + blockkit.Link(h.PublicURL+"/runs/"+url.PathEscape(runID), runID) + ".")
}

func (h Handler) studies(ctx context.Context, req request) *response {
	ctx, err := h.as(ctx, req.user)
	if err != nil {
		return refusal(err.Error())
	}
	res, err := h.API.ListStudies(ctx, &forayv1.ListStudiesRequest{})
	if err != nil {
		return refusal(err.Error())
	}
	list := "Saved studies: " + display.Number(len(res.Saved))
	for i, saved := range res.Saved {
		about := display.Join(" · ", display.Clip(render.Title(saved.Study), 80), display.Clip(saved.User, 64))
		line := fmt.Sprintf("\n• `%s` %s", saved.Name, blockkit.Escape(about))
		if len(list)+len(line) > listBytes {
			return private(fmt.Sprintf("%s\n… and %d more, left out of this message", list, len(res.Saved)-i))
		}
		list += line
	}
	return private(list)
}
