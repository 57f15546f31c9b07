<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="9" failures="0" errors="0" time="0.461">
  <testsuite name="sum" errors="0" failures="0" skipped="2" timestamp="2026-12-29T20:24:35" time="0.396" tests="9">
    <testcase classname="sum has a header" name="sum has a header" time="0.001">
    </testcase>
    <testcase classname="sum a header" name="sum a header" time="0">
      <skipped/>
    </testcase>
    <testcase classname="sum rounds" name="sum rounds" time="0">
    </testcase>
    <testcase classname="sum never rounds" name="sum never rounds" time="0">
    </testcase>
    <testcase classname="sum adds 1" name="sum adds 1" time="0.001">
    </testcase>
    <testcase classname="sum adds 2" name="sum adds 2" time="0">
    </testcase>
    <testcase classname="sum drops a" name="sum drops a" time="0">
      <skipped/>
    </testcase>
    <testcase classname="sum drops nothing" name="sum drops nothing" time="0">
    </testcase>
    <testcase classname="sum quotes a comma" name="sum quotes a comma" time="0">
    </testcase>
    <testcase classname="sum as csv ends with a newline" name="sum as csv ends with a newline" time="0">
    </testcase>
  </testsuite>
</testsuites>