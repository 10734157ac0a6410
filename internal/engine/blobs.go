package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// renewRecalled renews the blobs that a new run has from memory and from earlier runs, so that they outlive those.
func (o *Orchestrator) renewRecalled(ctx context.Context, c *forayv1.Event_Created) error {
	var copies []string
	for _, b := range c.Baselines {
		copies = append(copies, b.Copies...)
	}
	pages, err := o.copiedPages(ctx, copies)
	if err != nil {
		return err
	}
	findings := slices.Concat(c.Earlier, discovery.Findings(c.Discovery))
	return o.renew(ctx, findings, slices.Concat(copies, pages, memory.Blobs(c.Hints)))
}

// renewInherited renews the blobs of a fork's inherited work, so that they outlive the run that it comes from.
func (o *Orchestrator) renewInherited(ctx context.Context, work *plan.Inheritance) error {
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
	return o.renew(ctx, findings, slices.Concat(artifacts, copies, pages, surveys))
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

// renew renews the pages that findings quote, and other blobs, each once. One that is lost is for verify to report.
func (o *Orchestrator) renew(ctx context.Context, findings []*forayv1.Finding, blobs []string) error {
	for _, f := range findings {
		for _, e := range evidence.Quotes(f) {
			blobs = append(blobs, e.Sha256)
		}
	}
	var renewals errgroup.Group
	renewals.SetLimit(16)
	for _, name := range tidy.Distinct(blobs) {
		renewals.Go(func() error {
			if err := o.bus.RenewBlob(ctx, name); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		})
	}
	return renewals.Wait()
}

// deletedSource returns the run that a new one forks or is compared with, if it is gone, or else "".
func (o *Orchestrator) deletedSource(ctx context.Context, c *forayv1.Event_Created) string {
	for _, from := range []string{c.ForkedFrom, c.Since} {
		if from == "" {
			continue
		}
		if _, err := o.Summary(ctx, from); errors.Is(err, ErrNotFound) {
			return from
		}
	}
	return ""
}
