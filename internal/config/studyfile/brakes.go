package studyfile

import (
	"fmt"

	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/domain/study"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// workers reads a study's brakes. One of zero stands for the default, unlike a limit of zero, so it gets a notice.
func (l *loader) workers(n yamlfile.Node) (err error) {
	l.study.Workers, err = Workers(n)
	if err != nil {
		return err
	}
	return n.Pairs("workers", func(kind string, brakes yamlfile.Node) error {
		b := l.study.Workers[kind]
		isZero := map[string]bool{
			"rounds": b.Rounds == 0, "errors": b.Errors == 0, "repeats": b.Repeats == 0,
			"tokens": b.Tokens == 0, "cost_usd": b.CostMicros == 0,
		}
		return brakes.Pairs(kind, func(key string, value yamlfile.Node) error {
			if isZero[key] && !value.IsEmpty() {
				l.notices = append(l.notices, fmt.Sprintf(
					"line %d: %s: 0 stops nothing, and leaves %s its default; for a brake, give more than 0", value.Line, key, kind))
			}
			return nil
		})
	})
}

// Workers reads the brakes of each kind of worker.
func Workers(n yamlfile.Node) (map[string]*forayv1.Brakes, error) {
	workers := map[string]*forayv1.Brakes{}
	err := n.Pairs("workers", func(kind string, n yamlfile.Node) error {
		// Any name may be a user's own worker, so only a near miss is refused.
		if err := yamlfile.NearMiss("kind of worker", kind, "search", "summarize", "report"); err != nil {
			return err
		}
		if err := study.CheckKind(kind); err != nil {
			return err
		}
		var err error
		workers[kind], err = Brakes(n)
		return err
	})
	return workers, err
}

// maxBrake is the highest count of rounds, errors, repeats or tool calls.
const maxBrake = 1_000_000_000

// Brakes reads the limits of one kind of worker.
func Brakes(n yamlfile.Node) (*forayv1.Brakes, error) {
	b := &forayv1.Brakes{}
	err := n.Fields("a worker's limits", []yamlfile.Field{
		yamlfile.Key("rounds", yamlfile.Into(&b.Rounds, yamlfile.UpTo(maxBrake))),
		yamlfile.Key("errors", yamlfile.Into(&b.Errors, yamlfile.UpTo(maxBrake))),
		yamlfile.Key("repeats", yamlfile.Into(&b.Repeats, yamlfile.UpTo(maxBrake))),
		yamlfile.Key("tokens", yamlfile.Into(&b.Tokens, yamlfile.Node.Count)),
		yamlfile.Key("cost_usd", yamlfile.Into(&b.CostMicros, yamlfile.Parsed(study.ParseUSD))),
		yamlfile.Key("time", yamlfile.Into(&b.Time, yamlfile.Node.Duration)),
		yamlfile.Key("tools", yamlfile.Into(&b.Tools, readToolLimits)),
	})
	if err != nil {
		return nil, err
	}
	return b, study.CheckBrakes(b)
}

func readToolLimits(n yamlfile.Node) (map[string]int32, error) {
	limits := map[string]int32{}
	err := n.Pairs("tools", func(tool string, n yamlfile.Node) error {
		if err := yamlfile.NearMiss("tool", tool, "web_search", "fetch"); err != nil {
			return err
		}
		var err error
		limits[tool], err = yamlfile.UpTo(maxBrake)(n)
		return err
	})
	return limits, err
}
