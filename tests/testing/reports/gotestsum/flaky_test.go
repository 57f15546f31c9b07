package flaky

import (
	"os"
	"testing"
)

func TestA(t *testing.T) {
	if os.Mkdir("ran", 0o700) == nil {
		t.Fatal("only the first time")
	}
}

func TestB(t *testing.T) {}
