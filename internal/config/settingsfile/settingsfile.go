// Package settingsfile reads an operator's settings file.
package settingsfile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/config/studyfile"
	"github.com/foray/foray/internal/config/team"
	"github.com/foray/foray/internal/config/toolserver"
	"github.com/foray/foray/internal/config/userfile"
	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/domain/study"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Config is an operator's settings file. It is read as a study is: in any
// encoding, and strictly.
type Config struct {
	// Flags holds the values of settings by their flag's name.
	Flags map[string][]string
	// Workers overrides the brakes of each kind.
	Workers map[string]*forayv1.Brakes
	// Models holds settings for single models, by name.
	Models map[string]*ModelConfig
	destination.DeliveryConfig
	toolserver.ToolConfig
	Team team.Config
}

// ModelConfig is how to reach one model.
type ModelConfig struct {
	BaseURL string
	// KeyEnv names the environment variable that holds the key.
	KeyEnv   string
	Window   int64
	Prompted bool
	Timeout  time.Duration
	// Effort and API take the place of --effort and --api.
	Effort, API string
}

// Load reads a settings file whose keys are flags, and those of Config's parts.
func Load(path string, flags []string) (*Config, error) {
	data, err := userfile.Read(path, yamlfile.MaxBytes)
	if err != nil {
		return nil, err
	}
	c := &Config{Flags: map[string][]string{}, Models: map[string]*ModelConfig{}}
	if err := c.load(data, filepath.Dir(path), flags); err != nil {
		return nil, userfile.Wrap(path, err)
	}
	return c, nil
}

func (c *Config) load(data []byte, dir string, flags []string) error {
	text, _, err := userfile.Text(data)
	if err != nil {
		return err
	}
	root, err := yamlfile.Parse(text)
	if errors.Is(err, yamlfile.ErrEmpty) { // every setting has a default
		return nil
	}
	if err != nil {
		return err
	}
	fields := []yamlfile.Field{
		yamlfile.Key("workers", yamlfile.Into(&c.Workers, studyfile.Workers)),
		yamlfile.Key("models", yamlfile.Entries("models", c.model)),
	}
	fields = slices.Concat(fields, c.DeliveryFields(), c.ToolFields(dir), c.Team.Fields())
	for _, name := range flags {
		fields = append(fields, yamlfile.Key(name, func(n yamlfile.Node) (err error) {
			c.Flags[name], err = n.Texts()
			return err
		}))
	}
	if err := root.Fields("the settings", fields); err != nil {
		return err
	}
	return cmp.Or(c.Team.Check(c.PublicURL), c.checkWaysBack())
}

// checkWaysBack refuses a destination whose answers nothing would take, and a report with nowhere to go.
func (c *Config) checkWaysBack() error {
	var names []string
	for _, d := range c.Destinations {
		names = append(names, d.Name)
		switch {
		case d.Answers && d.Type == destination.Slack && c.Team.Slack == nil:
			return fmt.Errorf("the destination %s has answers: true, so the settings need slack to take its buttons", d.Name)
		case d.Answers && d.Type == destination.Email && c.Team.Mailbox == nil:
			return fmt.Errorf("the destination %s has answers: true, so the settings need a mailbox for replies", d.Name)
		}
	}
	if s := c.Team.Slack; s != nil && s.ReportTo != "" && !slices.Contains(names, s.ReportTo) {
		return fmt.Errorf("slack's report-to names %.80q, which is not among the destinations", s.ReportTo)
	}
	return nil
}

func (c *Config) model(name string, n yamlfile.Node) error {
	m := &ModelConfig{}
	c.Models[name] = m
	return n.Fields("a model", []yamlfile.Field{
		yamlfile.Key("base-url", yamlfile.Into(&m.BaseURL, yamlfile.Node.Text)),
		yamlfile.Key("key-env", yamlfile.Into(&m.KeyEnv, yamlfile.Node.Text)),
		yamlfile.Key("context-window", yamlfile.Into(&m.Window, yamlfile.Node.Count)),
		yamlfile.Key("prompted", yamlfile.Into(&m.Prompted, yamlfile.Node.Boolean)),
		yamlfile.Key("effort", yamlfile.Into(&m.Effort, yamlfile.Node.Text)),
		yamlfile.Key("api", yamlfile.Into(&m.API, yamlfile.Node.Text)),
		yamlfile.Key("timeout", yamlfile.Into(&m.Timeout, yamlfile.Parsed(study.ParseDuration))),
	})
}
