package mcp

import (
	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxLeftOut bounds the candidates without a row that an answer lists.
const maxLeftOut = 40

type findArg struct {
	What        string   `json:"what" jsonschema:"a kind of product, such as appointment scheduling for clinics"`
	Criteria    []string `json:"criteria,omitempty" jsonschema:"questions that a vendor's own site must answer with yes"`
	MaxSubjects int32    `json:"max_subjects,omitempty" jsonschema:"the most subjects, named ones included; 25 by default"`
	Exclude     []string `json:"exclude,omitempty" jsonschema:"the names or sites of vendors to leave out"`
}

func (f *findArg) proto() *forayv1.Find {
	if f == nil {
		return nil
	}
	return &forayv1.Find{What: f.What, Criteria: f.Criteria, MaxSubjects: f.MaxSubjects, Exclude: f.Exclude}
}

type found struct {
	StopReason string      `json:"stop_reason" jsonschema:"why the search ended; empty while it goes on"`
	Listed     []candidate `json:"listed"`
	LeftOut    []candidate `json:"left_out" jsonschema:"unclear means that its site does not say, which is not a no"`
	Omitted    int         `json:"omitted,omitempty" jsonschema:"how many more were left out; result.json has them all"`
	Changes    []string    `json:"changes,omitempty" jsonschema:"who has joined or left the list since the run in since"`
}

type candidate struct {
	Name   string `json:"name"`
	Site   string `json:"site,omitempty"`
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
}

// foundOf returns nil for a run that finds no subjects.
func foundOf(run *forayv1.Run) *found {
	all := render.CandidatesOf(run)
	if all == nil {
		return nil
	}
	shown := func(candidates []render.Candidate) []candidate {
		out := []candidate{}
		for _, c := range candidates {
			out = append(out, candidate{c.Name, c.URL, c.Tag.Label, c.Reason})
		}
		return out
	}
	n := min(len(all.LeftOut), maxLeftOut)
	out := &found{
		StopReason: run.Discovery.StopReason, Listed: shown(all.Listed), LeftOut: shown(all.LeftOut[:n]),
		Omitted: len(all.LeftOut) - n,
	}
	for _, c := range discovery.Changes(run.Discovery) {
		out.Changes = append(out.Changes, line(c.After.Subject+": "+c.After.Value))
	}
	return out
}
