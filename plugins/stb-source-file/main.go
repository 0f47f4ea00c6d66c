// Command stb-source-file is the plugin that reads files, one message a line.
package main

import (
	"github.com/streambuild/stb/adapters/file"
	"github.com/streambuild/stb/plugins/sdk"
)

func main() { sdk.ServeSource(file.Plugin{}) }
