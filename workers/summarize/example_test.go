package summarize_test

import (
	"fmt"

	"github.com/foray/foray/workers/summarize"
)

func ExampleNew() {
	spec := summarize.New() // pass it to workers.New
	fmt.Println(spec.Kind)
	// Output: summarize
}
