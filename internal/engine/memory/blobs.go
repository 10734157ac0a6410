package memory

import (
	"context"

	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Blobs returns the names of the blobs that hints need.
func Blobs(hints []*forayv1.Hint) (blobs []string) {
	for _, h := range hints {
		if name := h.GetSurvey().GetKnownBlob(); name != "" {
			blobs = append(blobs, name)
		}
	}
	return blobs
}

// NeededBlobs returns the names of the blobs that the hints in memory need. It only reads.
func NeededBlobs(ctx context.Context, st store.Store) (blobs []string, err error) {
	spellings, err := names(ctx, st)
	if err != nil {
		return nil, err
	}
	for _, known := range spellings {
		entries, _, err := store.Entries(ctx, st, experienceLog(known[0]))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			blobs = append(blobs, Blobs(entry.Events[0].GetRemembered().GetHints())...)
		}
	}
	return blobs, nil
}
