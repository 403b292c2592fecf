<testsuite><testcase name='total'/></testsuite>
