package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// startArgs are described in startSchema.
type startArgs struct {
	Goal       string       `json:"goal,omitempty"`
	Subjects   []subjectArg `json:"subjects,omitempty"`
	Find       *findArg     `json:"find,omitempty"`
	Aspects    []aspect     `json:"aspects,omitempty"`
	Sources    []string     `json:"sources,omitempty"`
	Language   string       `json:"language,omitempty"`
	Since      string       `json:"since,omitempty"`
	MaxCostUSD *float64     `json:"max_cost_usd,omitempty"`
	MaxMinutes *float64     `json:"max_minutes,omitempty"`
	RunID      string       `json:"run_id,omitempty"`
}

type subjectArg struct {
	Name   string `json:"name"`
	Site   string `json:"site,omitempty"`
	Folder string `json:"folder,omitempty"`
}

type aspect struct {
	Question string   `json:"question"`
	Type     string   `json:"type,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	Columns  []column `json:"columns,omitempty"`
}

type column struct {
	Name    string   `json:"name"`
	Type    string   `json:"type,omitempty"`
	Choices []string `json:"choices,omitempty"`
}

func (a aspect) proto() (*forayv1.Aspect, error) {
	t, err := typeNamed(a.Type)
	if err != nil {
		return nil, err
	}
	out := &forayv1.Aspect{Question: a.Question, Type: t, Choices: a.Choices}
	for _, c := range a.Columns {
		t, err := typeNamed(c.Type)
		if err != nil {
			return nil, err
		}
		out.Columns = append(out.Columns, &forayv1.Aspect_Column{Name: c.Name, Type: t, Choices: c.Choices})
	}
	return out, nil
}

func typeNamed(name string) (forayv1.AspectType, error) {
	t, known := value.Named(cmp.Or(name, value.Text.Name))
	if !known {
		return 0, fmt.Errorf("there is no type %.40q (use one of %s)", name, value.Names())
	}
	return t.Enum, nil
}

// startSchema is the schema of startArgs, with the aspect types as their table lists them.
func startSchema() *jsonschema.Schema {
	schema, err := jsonschema.For[startArgs](nil)
	if err != nil {
		panic(err) // the type is fixed
	}
	describe(schema, map[string]string{
		"goal":     "what to find out; needed unless there are aspects, or subjects to find",
		"find":     "first find the vendors of a kind of product, and add those that match to the subjects; needs web search",
		"subjects": "the things to compare",
		"aspects":  "the questions to answer for every subject",
		"sources": "URLs, or absolute paths of folders that the operator allows, " +
			"to read for the goal or for every subject",
		"language":     "the language of the answers, such as de",
		"since":        "the id of an earlier run, or last, to list what has changed",
		"max_cost_usd": "a lower cap on money than the operator's",
		"max_minutes":  "a lower cap on time than the operator's",
		"run_id":       "a name of letters, digits and dashes; the same call with the same name starts nothing new",
	})
	describe(schema.Properties["subjects"].Items, map[string]string{
		"site":   "its web address",
		"folder": "the absolute path of its documents, inside a folder that the operator allows",
	})
	describe(schema.Properties["aspects"].Items, map[string]string{
		"type":    "one of " + value.Names() + "; text by default",
		"choices": "the allowed answers of a choice",
		"columns": "those of a table, of which the first names the row; plans has its own",
	})
	return schema
}

func describe(object *jsonschema.Schema, properties map[string]string) {
	for name, text := range properties {
		object.Properties[name].Description = text
	}
}

func (s Server) start(ctx context.Context, in startArgs) (status, error) {
	if strings.TrimSpace(in.Goal) == "" && len(in.Aspects) == 0 && in.Find == nil {
		return status{}, errors.New("give a goal, or aspects to answer")
	}
	st := &forayv1.Study{
		Goal: in.Goal, Sources: in.Sources, Language: in.Language, Model: s.Model, Find: in.Find.proto(),
		Limits: cmp.Or(proto.CloneOf(s.Limits), &forayv1.Limits{}),
	}
	for _, sub := range in.Subjects {
		st.Subjects = append(st.Subjects, &forayv1.Subject{Name: sub.Name, Site: sub.Site, Folder: sub.Folder})
	}
	for _, a := range in.Aspects {
		asked, err := a.proto()
		if err != nil {
			return status{}, err
		}
		st.Aspects = append(st.Aspects, asked)
	}
	if err := s.lower(ctx, st, in); err != nil {
		return status{}, err
	}
	res, err := s.API.SubmitRun(ctx, &forayv1.SubmitRunRequest{Study: st, RunId: in.RunID, Since: in.Since})
	if err != nil {
		return status{}, err
	}
	return startedStatus(res.Run, res.Existed), nil
}

func startedStatus(run *forayv1.Run, existed bool) status {
	out := statusOf(run)
	if existed {
		out.Next = "This run was there before, and nothing new was started. " + out.Next
	}
	return out
}

// lower applies the assistant's caps, if they are within those that the study
// would otherwise get.
func (s Server) lower(ctx context.Context, st *forayv1.Study, in startArgs) error {
	if in.MaxCostUSD == nil && in.MaxMinutes == nil {
		return nil
	}
	preview, err := s.API.SubmitRun(ctx, &forayv1.SubmitRunRequest{Study: st, DryRun: true})
	if err != nil {
		return err
	}
	allowed := preview.Run.GetStudy().GetLimits()
	if usd := in.MaxCostUSD; usd != nil {
		micros := math.Round(*usd * 1e6)
		if *usd < 0 || micros > float64(allowed.GetCostMicros()) {
			return fmt.Errorf("max_cost_usd must be from 0 to %s, and only the operator can raise that",
				display.USD(allowed.GetCostMicros()))
		}
		st.Limits.CostMicros = new(int64(micros))
	}
	if minutes := in.MaxMinutes; minutes != nil {
		most := allowed.GetTime().AsDuration().Minutes()
		if *minutes <= 0 || *minutes > most {
			return fmt.Errorf("max_minutes must be above 0 and at most %g, and only the operator can raise that", most)
		}
		st.Limits.Time = durationpb.New(max(time.Second, time.Duration(*minutes*float64(time.Minute))))
	}
	return nil
}
