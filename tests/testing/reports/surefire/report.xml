<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report-3.0.xsd" version="3.0" name="org.example.RowsTest$WhenEmpty" time="0.007" tests="6" errors="0" skipped="2" failures="0">
  <testcase name="keepsOrder" classname="org.example.RowsTest" time="0.027"/>
  <testcase name="sorts" classname="org.example.RowsTest" time="0.0">
    <skipped message="void org.example.RowsTest.sorts() is @Disabled"/>
  </testcase>
  <testcase name="repeats" classname="org.example.RowsTest" time="0.004"/>
  <testcase name="repeats" classname="org.example.RowsTest" time="0.004"/>
  <testcase name="hasNoRows" classname="org.example.RowsTest$WhenEmpty" time="0.003"/>
  <testcase name="hasAHeader" classname="org.example.RowsTest$WhenEmpty" time="0.0">
    <skipped message="void org.example.RowsTest$WhenEmpty.hasAHeader() is @Disabled"/>
  </testcase>
</testsuite>
