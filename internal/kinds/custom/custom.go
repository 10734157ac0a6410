// Package custom runs the kinds that users define in YAML. A task is an agent
// loop that gathers numbered sources, and then a call that quotes them.
package custom

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foray/foray/internal/config/kindfile"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/kinds/compute"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

//go:embed prompts/*.md
var prompts embed.FS

//go:embed prompts/agent.md
var agentPrompt string

// New returns the specialist that a file defines, with the tools that it allows.
func New(kind *kindfile.Kind, tools []workers.Tool) (workers.Spec, error) {
	spec := workers.Spec{
		Kind: kind.Name, Description: kind.Description, Tools: tools, Brakes: kind.Limits, Prompts: prompts,
		Appetite: workers.Appetite{
			InputTokens: 6000, OutputTokens: 600, OutputTokensPerAspect: 100, Small: kind.Model == kindfile.ModelSmall,
		},
	}
	if len(tools) > 0 {
		spec.Appetite.InputTokens = 15_000
		spec.Appetite.ToolCalls = 10
	}
	if slices.ContainsFunc(tools, returnsPages) {
		spec.Tools = append(slices.Clip(tools), searchSourceTool())
	}
	for _, name := range slices.Sorted(maps.Keys(kind.Limits.GetTools())) {
		if !slices.ContainsFunc(spec.Tools, func(t workers.Tool) bool { return t.Name == name }) {
			return spec, fmt.Errorf("limits names the tool %q, which tools does not allow", name)
		}
	}
	spec.Run = func(ctx context.Context, t *workers.Task) (workers.Result, error) {
		j := &job{
			Task: t, kind: kind,
			addresses: map[string]bool{}, grounds: map[string][]*forayv1.Evidence{}, unread: map[string]string{},
		}
		return j.run(context.WithValue(ctx, jobKey{}, j))
	}
	return spec, nil
}

// returnsPages reports whether a tool's result may be too long to show whole.
func returnsPages(t workers.Tool) bool {
	return t.Name != compute.Name && t.Name != workers.AskPersonName
}

// NoModel says that a kind cannot work in this process.
func NoModel(kind *kindfile.Kind) error {
	const text = "the kind %s needs a model (give its worker --model, or name one under model in its file)"
	return fmt.Errorf(text, kind.Name)
}

// job is the state of one task. All of it follows from the brief and from
// recorded results, and it changes only between the rounds of calls.
type job struct {
	*workers.Task
	kind    *kindfile.Kind
	sources []*source
	// given is how many of the sources came with the inputs.
	given int
	// background is what the inputs say besides their quotes.
	background []string
	// addresses holds the URLs that the fetch tool may read.
	addresses map[string]bool
	// grounds holds the quotes behind each call of compute, by its arguments.
	grounds map[string][]*forayv1.Evidence
	// tried counts the tool calls that look for sources, and succeeded those that did not fail.
	tried, succeeded int
	// unread says, by address, why a page could not be read.
	unread map[string]string
	// obstacle is why an input is missing.
	obstacle string
}

// jobKey holds the job in its tools' context.
type jobKey struct{}

func (j *job) run(ctx context.Context) (res workers.Result, err error) {
	if !j.HasModel() {
		return res, workers.Permanent(NoModel(j.kind))
	}
	if err := j.gather(ctx); err != nil {
		return res, err
	}
	notes, err := j.Loop(ctx, workers.Agent{
		Prompt: workers.Prompt{
			System: j.kind.Prompt + "\n\n" + strings.TrimSpace(agentPrompt),
			User:   j.brief() + j.inputs(inputBytes),
			Small:  j.small(),
		},
		Facts:  j.index,
		Allow:  j.allow,
		Failed: j.failed,
		Observe: func(tool string, args, result json.RawMessage) (string, error) {
			return j.observe(ctx, tool, args, result)
		},
	})
	if err != nil {
		return res, markPermanent(err)
	}
	for _, why := range slices.Sorted(maps.Values(j.unread)) {
		j.Notice(why)
	}
	res.Findings, err = j.findings(ctx, notes)
	if err != nil {
		return res, markPermanent(err)
	}
	if j.kind.Output == nil {
		res.Text = notes
		return res, nil
	}
	output, err := j.AskSchema(ctx, j.closingPrompt(ctx, "output", "Give the result.", notes), j.kind.Output)
	res.Text = string(output)
	return res, markPermanent(err)
}

// markPermanent marks the errors that a replay would meet again.
func markPermanent(err error) error {
	if errors.Is(err, workers.ErrBadReply) || errors.Is(err, workers.ErrTooLarge) {
		return workers.Permanent(err)
	}
	return err
}

func (j *job) small() bool { return j.kind.Model == kindfile.ModelSmall }

func (j *job) brief() string {
	var b strings.Builder
	// The run's goal may name other subjects, so a subject's task leaves it out.
	subject := j.Brief.GetSubject()
	goal := j.Brief.GetGoal()
	if subject != nil {
		goal = ""
	}
	for _, fact := range [][2]string{
		{"Goal", goal},
		{"Subject", subject.GetName()},
		{"Also called", strings.Join(subject.GetAliases(), ", ")},
		{"Its site", subject.GetSite()},
		{"Its folder", subject.GetFolder()},
		{"Notes", subject.GetNotes()},
		{"Sources of the study", strings.Join(j.Brief.GetSources(), " ")},
		{"Brief", j.Goal},
	} {
		if fact[1] != "" {
			fmt.Fprintf(&b, "%s: %s\n", fact[0], fact[1])
		}
	}
	for i, a := range j.Brief.GetAspects() {
		fmt.Fprintf(&b, "Question %d: %s%s\n", i+1, a.Question, value.Hint(a))
	}
	fmt.Fprintf(&b, "Answer in this language: %s\n", cmp.Or(j.Brief.GetLanguage(), "en"))
	return b.String()
}

// closingPrompt shows the whole work after the loop, with shorter forms for models with small windows.
func (j *job) closingPrompt(ctx context.Context, name, request, notes string) workers.Prompt {
	p := workers.Prompt{Name: name, Small: j.small(), MaxOutput: 2048 + 256*len(j.Brief.GetAspects())}
	found := j.sources[j.given:]
	queries := append(j.questions(), notes)
	for _, room := range []int{40_000, 12_000, 4000} {
		var b strings.Builder
		fmt.Fprintf(&b, "%s\n\nThe researcher was told:\n%s\n\n", request, j.kind.Prompt)
		b.WriteString(j.brief())
		b.WriteString(j.inputs(min(room, inputBytes)))
		for _, s := range found {
			shown := s.show(ctx, max(300, room/len(found)), queries)
			b.WriteString("\n" + workers.Fence(shown) + "\n")
		}
		b.WriteString("\nThe researcher's notes:\n" + workers.Fence(cut.Bytes(notes, room/4)))
		if p.User == "" {
			p.User = b.String()
		} else if b.Len() < len(p.User) {
			p.Shorter = append(p.Shorter, b.String())
		}
	}
	return p
}

func (j *job) questions() (questions []string) {
	for _, a := range j.Brief.GetAspects() {
		questions = append(questions, a.Question)
	}
	return append(questions, j.Brief.GetSubject().GetName())
}
