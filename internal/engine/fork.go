package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// forked returns a submission with its study laid over that of the run that it
// forks. What that run sent, and the review of its plan, are not taken over,
// but a rejection that stands is.
func (o *Orchestrator) forked(ctx context.Context, sub Submission) (Submission, error) {
	if sub.From == "" {
		return sub, nil
	}
	if sub.ID == sub.From {
		return sub, refuse("a fork is a new run, and cannot be named %s too (choose another --id)", sub.From)
	}
	if err := checkText("an addition to the goal", sub.Steer); err != nil {
		return sub, err
	}
	changes := sub.Study
	var found *forayv1.Discovery
	err := o.read(ctx, sub.From, func(s *plan.State) {
		sub.Study = s.Study()
		found = s.Discovery()
		sub.inheritObjection(s, s.Objectors())
		sub.NoMemory = sub.NoMemory || s.Created().NoMemory
	})
	if err != nil {
		return sub, err
	}
	st := sub.Study
	st.Deliver = nil
	if st.Review != nil {
		st.Review.Plan = false
	}
	limits := overlay(st.Limits, changes.GetLimits())
	changes.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		st.ProtoReflect().Set(field, value)
		return true
	})
	sub.Study = proto.CloneOf(st)
	sub.Study.Limits = limits
	// A fork gets these with the list.
	sub.Study.Subjects = discovery.Without(sub.Study.Subjects, found)
	return sub, nil
}

// inheritObjection carries the rejections in an earlier run over to a submission, unless all are its owner's.
func (sub *Submission) inheritObjection(earlier *plan.State, objectors []string) {
	if plan.Overrules(sub.User, objectors) {
		sub.rejectedBy = objectors
		sub.authors = append(sub.authors, earlier.Summary().Authors...)
	}
}

// inherited returns what a fork takes over, if anything, and gives it the words of its run.
func (o *Orchestrator) inherited(ctx context.Context, c *forayv1.Event_Created) (work *plan.Inheritance, err error) {
	if c.ForkedFrom == "" {
		return nil, nil
	}
	err = o.read(ctx, c.ForkedFrom, func(s *plan.State) {
		c.Words = append(c.Words, s.Words()...)
		c.Discovery = s.ForkDiscovery(c.Study)
		work = s.Inheritance(c)
	})
	return work, err
}

// adoptInherited renews the blobs of a fork's inherited work, so that they outlive the run that it comes from.
func (o *Orchestrator) adoptInherited(ctx context.Context, from string, work *plan.Inheritance) error {
	if work == nil {
		return nil
	}
	var findings []*forayv1.Finding
	var artifacts, copies, surveys []string
	for _, e := range work.Done {
		findings = append(findings, e.Output.GetFindings()...)
		surveys = append(surveys, memory.Blobs(e.Output.GetHints())...)
		if name := e.Output.GetPageComparison().GetCopies(); name != "" {
			copies = append(copies, name)
		}
		if e.Output.GetArtifact() != "" {
			artifacts = append(artifacts, e.Output.Artifact)
		}
	}
	for _, name := range slices.Clone(artifacts) {
		data, err := o.bus.Blob(ctx, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if dossier := (&forayv1.Dossier{}); proto.Unmarshal(data, dossier) == nil {
			for _, selection := range dossier.Selections {
				findings = append(findings, &forayv1.Finding{Evidence: selection.Passages})
			}
			for _, d := range dossier.Documents {
				artifacts = append(artifacts, d.Source.GetSha256(), d.Layout)
			}
		}
	}
	pages, err := o.copiedPages(ctx, copies)
	if err != nil {
		return err
	}
	return o.adopt(ctx, from, findings, slices.Concat(artifacts, copies, pages, surveys)...)
}

// adoptEarlier renews the blobs that a new run has from the one that it is compared with.
func (o *Orchestrator) adoptEarlier(ctx context.Context, c *forayv1.Event_Created) error {
	var copies []string
	for _, b := range c.Baselines {
		copies = append(copies, b.Copies...)
	}
	pages, err := o.copiedPages(ctx, copies)
	if err != nil {
		return err
	}
	return o.adopt(ctx, c.Since, c.Earlier, slices.Concat(copies, pages)...)
}

// adoptRecalled renews the blobs of a new run's hints. Without one, a search is only a full one.
func (o *Orchestrator) adoptRecalled(ctx context.Context, c *forayv1.Event_Created) error {
	return o.renew(ctx, memory.Blobs(c.Hints), func() error { return nil })
}

// copiedPages returns the names of the pages that PageCopies blobs list. A lost blob is for the search to report.
func (o *Orchestrator) copiedPages(ctx context.Context, lists []string) (pages []string, err error) {
	for _, name := range lists {
		data, err := o.bus.Blob(ctx, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		list := &forayv1.PageCopies{}
		if err := proto.Unmarshal(data, list); err != nil {
			return nil, fmt.Errorf("read the list of pages %s: %w", name, err)
		}
		for _, c := range list.Copies {
			pages = append(pages, c.Sha256)
		}
		if list.SeenBlob != "" {
			pages = append(pages, list.SeenBlob)
		}
	}
	return pages, nil
}

// adopt renews the pages and other blobs that a new run takes over from an
// earlier one, so that they outlive it.
func (o *Orchestrator) adopt(ctx context.Context, from string, findings []*forayv1.Finding, blobs ...string) error {
	for _, f := range findings {
		for _, e := range evidence.Quotes(f) {
			blobs = append(blobs, e.Sha256)
		}
	}
	// Refused if a blob went with its run just now. Other losses are for verify to report.
	return o.renew(ctx, blobs, func() error { return o.read(ctx, from, func(*plan.State) {}) })
}

// renew renews each of the blobs once, and calls lost for one that is no longer stored.
func (o *Orchestrator) renew(ctx context.Context, blobs []string, lost func() error) error {
	seen := map[string]bool{}
	var renewals errgroup.Group
	renewals.SetLimit(16)
	for _, name := range blobs {
		if !seen[name] {
			seen[name] = true
			renewals.Go(func() error {
				if err := o.bus.RenewBlob(ctx, name); !errors.Is(err, fs.ErrNotExist) {
					return err
				}
				return lost()
			})
		}
	}
	return renewals.Wait()
}
