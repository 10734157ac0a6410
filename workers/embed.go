package workers

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/foray/foray/internal/llm"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const embedBatch = 64

// Embed returns a vector of unit length for each text. A text that any task has
// embedded with the same model costs nothing. Errors are as for Ask.
func (t *Task) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	m := t.worker.cfg.Models.embedding
	if m == nil {
		return nil, ErrNoModel
	}
	cacheKey := func(text string) string { return "embedding " + m.Model() + " " + text }
	packed := map[string][]byte{}
	var missing []string
	for _, text := range texts {
		if _, seen := packed[text]; !seen {
			if packed[text] = t.Cached(ctx, cacheKey(text)); packed[text] == nil {
				missing = append(missing, text)
			}
		}
	}
	for batch := range slices.Chunk(missing, embedBatch) {
		vectors, err := t.embed(ctx, m, batch)
		if err != nil {
			return nil, err
		}
		for i, text := range batch {
			packed[text] = vectors[i]
			t.Cache(ctx, cacheKey(text), vectors[i])
		}
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = unpackVector(packed[text])
	}
	return vectors, nil
}

func (t *Task) embed(ctx context.Context, m *model, texts []string) (packed [][]byte, err error) {
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = t.Mask(text)
	}
	// About four bytes a token; what the server counts beyond that is charged later.
	tokens := m.BoundEmbed(masked).Input / 4
	if half := len(texts) / 2; !m.limits.admits(tokens) {
		if half == 0 {
			return nil, ErrTooLarge
		}
		if packed, err = t.embed(ctx, m, texts[:half]); err != nil {
			return nil, err
		}
		rest, err := t.embed(ctx, m, texts[half:])
		return append(packed, rest...), err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "embed %s %q", m.Model(), masked))
	call := modelCall{
		model: m, kind: forayv1.StepKind_STEP_KIND_EMBEDDINGS, request: masked, most: m.BoundEmbed(masked), tokens: max(1, tokens),
		do: func(ctx context.Context) (any, map[string]string, llm.Usage, error) {
			vectors, used, err := m.Embed(ctx, masked)
			if err == nil && len(vectors) != len(masked) {
				err = errors.New("the embedding server returned the wrong number of vectors")
			}
			packed := make([][]byte, len(vectors))
			for i, v := range vectors {
				packed[i] = packVector(v)
			}
			return packed, nil, used, err
		},
	}
	response, err := t.persist(ctx, key[:], []*model{m}, func(_ *model, failed *llm.Error) (modelCall, error) {
		if failed != nil && (failed.Class == llm.TooLarge || failed.Class == llm.Truncated) {
			return call, ErrTooLarge
		}
		return call, nil
	})
	if err != nil {
		return nil, err
	}
	return packed, json.Unmarshal(response, &packed)
}

// packVector keeps a vector's direction in one signed byte a dimension, which
// is all that ranking needs and a quarter of the room.
func packVector(v []float32) []byte {
	largest := math.SmallestNonzeroFloat32
	for _, x := range v {
		largest = max(largest, math.Abs(float64(x)))
	}
	packed := make([]byte, len(v))
	for i, x := range v {
		packed[i] = byte(int8(math.Round(float64(x) / largest * 127)))
	}
	return packed
}

func unpackVector(packed []byte) []float32 {
	squares := 0.0
	for _, b := range packed {
		squares += float64(int8(b)) * float64(int8(b))
	}
	v, length := make([]float32, len(packed)), float32(max(1, math.Sqrt(squares)))
	for i, b := range packed {
		v[i] = float32(int8(b)) / length
	}
	return v
}
