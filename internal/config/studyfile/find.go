package studyfile

import (
	"go.yaml.in/yaml/v4"

	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/domain/study"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// find reads the subjects to look for. Text alone stands for what.
func (l *loader) find(n yamlfile.Node) error {
	f := &forayv1.Find{}
	l.study.Find = f
	if n.IsScalar() {
		f.What = n.Value
		return nil
	}
	return n.Fields("find", []yamlfile.Field{
		yamlfile.Key("what", yamlfile.Into(&f.What, yamlfile.Node.Text)),
		yamlfile.Key("criteria", yamlfile.Into(&f.Criteria, yamlfile.Node.Texts)),
		yamlfile.Key("max_subjects", yamlfile.Into(&f.MaxSubjects, yamlfile.UpTo(study.MaxFound))),
		yamlfile.Key("exclude", yamlfile.Into(&f.Exclude, yamlfile.Node.Texts)),
	})
}

func findNode(f *forayv1.Find) *yaml.Node {
	return mapping([]pair{
		{"what", f.GetWhat()},
		{"criteria", f.GetCriteria()},
		{"max_subjects", f.GetMaxSubjects()},
		{"exclude", f.GetExclude()},
	})
}
